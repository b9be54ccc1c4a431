//go:build slow

package main

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	_ "golang.org/x/perf/benchmath" // It keeps what benchstat needs in go.sum.

	"leadfoot/analysis"
)

func TestSlowABRanksGofmtAndFeedsBenchstat(t *testing.T) {
	tool := func(args ...string) string {
		text, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput()
		if err != nil {
			t.Fatalf("go %s: %v\n%s", args[0], err, text)
		}
		return strings.TrimSpace(string(text))
	}
	root, dir := tool("env", "GOROOT"), t.TempDir()
	// A small program's peak memory is read ten times a second, so a run must last
	// for several readings.
	types := filepath.Join(root, "src", "go", "types")
	e := experimentIn(t, dir, "--rounds=8", "--warmup=0", "--sweep=GOGC=25,100,400", "--",
		filepath.Join(root, "bin", "gofmt"), "-l", types, types, types, types)
	low, usual, high := e.Arms[1], e.Arms[2], e.Arms[3]
	if !(*low.CycleCount > *usual.CycleCount && *usual.CycleCount > *high.CycleCount) ||
		*high.PeakMemoryBytes <= *low.PeakMemoryBytes {
		t.Error("a higher GOGC does not trade memory for collections")
	}
	// On a busy host, waiting for a core adds idle energy to any run at random.
	// An equal window takes that out.
	others := max(usual.EqualWindow.EnergyChange.Estimate, high.EqualWindow.EnergyChange.Estimate)
	if low.EqualWindow.EnergyChange.Estimate <= others || low.Verdict == analysis.Saves ||
		high.Verdict == analysis.Costs {
		t.Error("collecting more often does not take more energy")
	}

	if err := leadfootIn(t, dir, "report", "out", "-o", "gofmt.bench").Run(); err != nil {
		t.Fatal(err)
	}
	table := tool("run", "golang.org/x/perf/cmd/benchstat", "-col", "/arm", filepath.Join(dir, "gofmt.bench"))
	t.Log(table)
	for _, want := range []string{"source: simulated", `baseline .*GOGC=25 .*GOGC=100 .*GOGC=400`, `sec/op +vs base`,
		`J/op +vs base`, `GCs/op .*\nRun .*\+[\d.]+% \(p=0.000 n=8\)`} {
		if !regexp.MustCompile(want).MatchString(table) {
			t.Errorf("benchstat printed no %s", want)
		}
	}
}
