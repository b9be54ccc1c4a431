//go:build slow

package main

import (
	"bytes"
	"math"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestSlowDiffBlamesTheCollector(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	root := strings.TrimSpace(string(out))
	gofmt := []string{filepath.Join(root, "bin", "gofmt"), "-l", filepath.Join(root, "src", "net")}
	// The collector then outweighs the application, even if the host's speed doubles between the runs.
	a, b := profileOf(t, []string{"GOGC=400"}, gofmt...), profileOf(t, []string{"GOGC=10"}, gofmt...)
	r := diffOf(t, a, b)
	if len(r.Roles) > 0 && r.Roles[0].Delta == nil { // A busy host leaves the collector's energy unknown.
		r = diffOf(t, a, b, "--sample", "cpu")
	}
	var collector float64
	for _, role := range r.Roles {
		if role.Name != "application" {
			collector += *role.Delta
		}
	}
	t.Logf("%.2f of the %.2f more %s are the collector's", collector, r.Delta, r.Units)
	if r.Delta <= 0 || collector < r.Delta/2 || len(r.Changes) == 0 || r.Changes[0].Role == "application" {
		t.Errorf("changes: %+v", r.Changes)
	}
}

// The simulated board draws the same for any of the application's code, so the
// true energies stand as the CPU times that the program metes out.
func TestSlowProfileSplitsEnergyThreeToOne(t *testing.T) {
	recording := profileOf(t, nil,
		editedPhases(t, "60*time", "300*time", "40*time", "100*time", "50*time", "0*time", "i < 3", "i < 8"))
	exported := filepath.Join(t.TempDir(), "run.pprof")
	var stderr bytes.Buffer
	if status := execute([]string{"report", recording, "--format", "pprof", "-o", exported}, nil, &stderr,
		&stderr); status != 0 {
		t.Fatalf("report: status %d: %s", status, &stderr)
	}
	top, err := exec.CommandContext(t.Context(), "go", "tool", "pprof", "-top", "-tagfocus=role=application",
		"-divide_by=1000", "-unit=mJ", exported).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, top)
	}
	energy := func(function string) float64 {
		m := regexp.MustCompile(`(?m)(\d+)mJ +\S+% +` + function + `$`).FindSubmatch(top)
		if m == nil {
			t.Fatalf("no energy for %s:\n%s", function, top)
		}
		x, _ := strconv.ParseFloat(string(m[1]), 64) // These are digits.
		return x
	}
	ratio := energy("main.decode") / energy("main.verify")
	t.Logf("energies stand %.3f to 1", ratio)
	// One core adds between 0.1 and 3 W, for the 2.4 s that decode runs.
	isMillijoules := energy("main.decode") > 240 && energy("main.decode") < 7200
	if math.Abs(ratio/3-1) > 0.05 || !isMillijoules || !bytes.Contains(top, []byte("whatever -unit says")) {
		t.Errorf("pprof shows:\n%s", top)
	}
}
