package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"leadfoot/analysis"
	"leadfoot/internal/test/compat"
)

const format1 = "../../internal/test/compat/testdata/format1/"

// outputOf runs a command line in this process, and returns its standard output.
func outputOf(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if status := execute(args, nil, &stdout, &stderr); status != 0 {
		t.Fatalf("%v ends with status %d: %s", args, status, &stderr)
	}
	return stdout.String()
}

func TestPromisedFlagsAndColumns(t *testing.T) {
	t.Setenv("LEADFOOT_CONFIG_DIR", t.TempDir())
	var lines []string
	for _, command := range commands {
		cmd := command()
		lines = append(lines, cmd.Name())
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			lines = append(lines, fmt.Sprintf("%s --%s %s", cmd.Name(), f.Name, f.Value.Type()))
			if f.Shorthand != "" {
				lines = append(lines, fmt.Sprintf("%s -%s is --%s", cmd.Name(), f.Shorthand, f.Name))
			}
		})
	}
	for _, f := range reportFormats {
		for _, input := range storedFor(f) {
			lines = append(lines, fmt.Sprintf("report --format=%s %s", f.name, input))
		}
	}
	for _, name := range diffFormats {
		lines = append(lines, "diff --format="+name)
	}
	for _, input := range []string{"run.lfr", "experiment"} {
		heading, _, _ := strings.Cut(outputOf(t, "report", "--format", "csv", format1+input), "\n")
		for column := range strings.SplitSeq(strings.TrimSpace(heading), ",") {
			lines = append(lines, fmt.Sprintf("report --format=csv %s has %s", input, column))
		}
	}
	compat.Check(t, format1+"../commands.txt", lines)
}

// storedFor names the stored files that a format suits.
func storedFor(f reportFormat) (inputs []string) {
	if f.run != nil {
		inputs = append(inputs, "run.lfr")
	}
	if f.experiment != nil {
		inputs = append(inputs, "experiment")
	}
	return inputs
}

// legible returns a binary format as text.
func legible(t *testing.T, format, out string) string {
	t.Helper()
	switch format {
	case "png":
		image, err := png.Decode(strings.NewReader(out))
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprint("wide: ", image.Bounds().Dx() > 500)
	case "pprof":
		r, err := gzip.NewReader(strings.NewReader(out))
		if err != nil {
			t.Fatal(err)
		}
		text, err := io.ReadAll(r)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	return out
}

func TestEveryFormatReportsOnFormat1(t *testing.T) {
	skipIfShort(t)
	t.Setenv("LEADFOOT_CONFIG_DIR", t.TempDir())
	want := map[string]string{
		"run.lfr text": "16 GC cycles", "run.lfr json": `"gc_starts"`, "run.lfr csv": "\n16,1.25",
		"run.lfr html":     "gc_starts",
		"run.lfr perfetto": `"number":16`, "run.lfr svg": "sim:pi4", "run.lfr png": "wide: true",
		"run.lfr pprof":   "runtime.gcDrain",
		"experiment text": "2 arms, 3 rounds", "experiment json": `"inconclusive"`, "experiment csv": "\n3,slow,",
		"experiment html":  "100 requests",
		"experiment bench": "arm=slow", "experiment svg": "slow", "experiment png": "wide: true",
		"run.lfr markdown": "| During 16 GC cycles |", "experiment markdown": "| slow |",
		"run.lfr pdf": "%%EOF", "experiment pdf": "%%EOF",
	}
	for _, f := range reportFormats {
		for _, input := range storedFor(f) {
			key := input + " " + f.name
			out := legible(t, f.name, outputOf(t, "report", "--format", f.name, format1+input))
			if want[key] == "" || !strings.Contains(out, want[key]) {
				t.Errorf("%s lacks %q:\n%.600q", key, want[key], out)
			}
		}
	}
	for input, rail := range map[string]string{"serial.lfr": "fake meter", "pattern.lfr": "made-up file",
		"log.lfr": "made-up file"} {
		for _, format := range []string{"text", "json", "csv", "html", "perfetto", "svg"} {
			if !strings.Contains(outputOf(t, "report", "--format", format, format1+input), rail) {
				t.Errorf("%s as %s does not name its rail", input, format)
			}
		}
	}
	for _, format := range diffFormats {
		if !strings.Contains(outputOf(t, "diff", "--format", format, format1+"run.lfr", format1+"run.lfr"),
			"simulated") {
			t.Errorf("the diff as %s does not name its source", format)
		}
	}
}

// The stored leadfoot.toml names the user's own board, a policy and a format.
func TestSettingsOfFormat1(t *testing.T) {
	settings := t.TempDir()
	if err := os.CopyFS(settings, os.DirFS(format1+"settings")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("LEADFOOT_CONFIG_DIR", settings)
	path := filepath.Join(settings, "run.lfr")
	// A run changes its process's timer slack for good, which other tests' commands would inherit.
	cmd := leadfootIn(t, settings, "run", "-o", path, "--no-gctrace", "--no-follow", "--", "sleep", "0.1")
	if err := cmd.Run(); err != nil {
		t.Fatal(err)
	}
	var r analysis.Report
	if err := json.Unmarshal([]byte(outputOf(t, "report", path)), &r); err != nil {
		t.Fatal(err)
	}
	if *r.Board != "sim:bench" || *r.Rail != "bench input" || r.Governor.Policy != "cap:1GHz" ||
		len(r.Governor.Domains) != 2 || *r.IdlePowerW < 2.4 || *r.IdlePowerW > 2.6 {
		t.Errorf("%s, %s, idle at %g W, with %+v", *r.Board, *r.Rail, *r.IdlePowerW, r.Governor)
	}
}
