//go:build slow

package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"leadfoot/analysis"
	"leadfoot/internal/test/testtarget"
)

// writeStudy puts the manual's plan into dir.
func writeStudy(t *testing.T, dir string) {
	t.Helper()
	manual, err := os.ReadFile("../../docs/experiments.md")
	block := regexp.MustCompile("(?s)```toml\n(# study.toml.*?)```").FindSubmatch(manual)
	if block == nil {
		t.Fatalf("the manual has no study: %v", err)
	}
	// Only the commands are replaced, by small ones.
	small, programs := testtarget.Build(t, filepath.Join("testdata", "programs", "small"), testtarget.Options{}), 0
	settings, commands, _ := strings.Cut(string(block[1]), "[program]")
	commands = regexp.MustCompile(`= .*`).ReplaceAllStringFunc(commands, func(string) string {
		programs++
		return fmt.Sprintf("= [%q, '%d']", small, 100+50*programs)
	})
	if err := os.WriteFile(filepath.Join(dir, "study.toml"), []byte(settings+"[program]"+commands), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestSlowTheManualsStudyGivesThePapersTable(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeStudy(t, dir)
	output := func(args ...string) []byte {
		text, err := leadfootIn(t, dir, args...).Output()
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	table := func(args ...string) []map[string]string { return rowsOf(t, output(args...)) }

	text := output("ab", "--plan=study.toml", "-o=study", "--rounds=3", "--warmup=0")
	t.Logf("%s", text)
	for _, want := range []string{`\AOn the simulated board: Capping during GC`, `\nGeometric mean\n`,
		`\nGo: go1`, `\nKernel's governor: ondemand\n`, `\nCalibration: `} {
		if !regexp.MustCompile(want).Match(text) {
			t.Errorf("the report has no %s", want)
		}
	}
	e, err := analysis.AnalyzeExperiment(filepath.Join(dir, "study"))
	var figure strings.Builder
	if err != nil || e.WritePlot(&figure, analysis.PlotOptions{}) != nil || len(e.Programs) != 3 || len(e.Arms) != 16 {
		t.Fatalf("%+v: %v", e, err)
	}
	for _, want := range []string{e.Programs[2].Name, "Geometric mean", "GOGC=200 cap:960MHz", "Simulated"} {
		if !strings.Contains(figure.String(), want) {
			t.Errorf("the figure has no %q", want)
		}
	}

	// A policy's partner is found by its settings, and not by what the report says.
	runs, uncapped, cycles := table("report", "study", "--format=csv"), map[string]float64{}, 0.0
	for _, r := range runs {
		if cycles += numberIn(t, r["cycle_count"]); r["policy"] == "stock" && r["control"] == "" {
			uncapped[r["program"]+r["round"]+"/"+r["GOGC"]] = numberIn(t, r["energy_j"])
		}
	}
	logs := map[string]map[string]float64{} // by arm and round
	for _, r := range runs {
		partner := r["program"] + r["round"] + "/"
		if r["policy"] != "stock" {
			partner += r["GOGC"]
		}
		if logs[r["arm"]] == nil {
			logs[r["arm"]] = map[string]float64{}
		}
		logs[r["arm"]][r["round"]] += math.Log(numberIn(t, r["energy_j"])/uncapped[partner]) / 3
	}
	// Student's t with two degrees of freedom has a closed form.
	each := math.Pow(0.95, 1.0/15)
	critical := each * math.Sqrt(2/(1-each*each))
	for _, a := range e.Arms[1:] {
		mean, sd := stat.MeanStdDev([]float64{logs[a.Name]["1"], logs[a.Name]["2"], logs[a.Name]["3"]}, nil)
		got, high := a.EnergyChange, mean+critical*sd/math.Sqrt(3)
		if !(math.Abs(math.Log1p(got.Estimate)-mean) < 1e-9 && math.Abs(math.Log1p(got.High)-high) < 1e-6) {
			t.Errorf("%s has %v, but the CSV gives %v, up to %v", a.Name, got, math.Expm1(mean), math.Expm1(high))
		}
	}

	// The runs also count cycles that were missed.
	rows, files := table("report", "study", "--format=csv", "--cycles"), map[string]bool{}
	for _, r := range rows {
		files[r["file"]] = true
	}
	if len(runs) != 3*16*3 || len(files) < len(runs)/2 || float64(len(rows)) > cycles {
		t.Errorf("%d runs have %v cycles, and the table has %d of %d runs", len(runs), cycles, len(rows), len(files))
	}
}

func numberIn(t *testing.T, cell string) float64 {
	t.Helper()
	x, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

// rowsOf returns the rows of a CSV table, each by the names of its columns.
func rowsOf(t *testing.T, text []byte) (rows []map[string]string) {
	t.Helper()
	all, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, cells := range all[1:] {
		row := map[string]string{}
		for i, name := range all[0] {
			row[name] = cells[i]
		}
		rows = append(rows, row)
	}
	return rows
}
