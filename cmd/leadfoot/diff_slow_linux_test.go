//go:build slow

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"leadfoot/analysis/diff"
	"leadfoot/internal/test/browser"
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
	t.Run("page", func(t *testing.T) { checkDiffPage(t, a, b, r) })
}

// checkDiffPage tests the page of two recordings against their JSON report.
func checkDiffPage(t *testing.T, a, b string, r diff.Report) {
	t.Helper()
	var html, stderr bytes.Buffer
	if execute([]string{"diff", "--format", "html", "--sample", r.Sample, a, b}, nil, &html, &stderr) != 0 {
		t.Fatal(&stderr)
	}
	browser.Check(t, html.Bytes(), "diff-gofmt", `document.querySelector("#flame .lit")`)

	report, err := json.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	tab := browser.Open(t, html.Bytes(), 1100)
	// Each figure gives its field, its text, its exact value, and the JSON's value.
	figures := browser.Eval[[][]string](tab, `(report => [...document.querySelectorAll("[data-field]")].map(e => [
		e.dataset.field, e.textContent, String(+e.dataset.v),
		String(e.dataset.field.split(".").reduce((x, key) => x[key], report))]))(`+string(report)+`)`)
	if least := 3 + 2*len(r.Changes) + 2*len(r.Weights.Changes) + 3*len(r.Roles); len(figures) < least {
		t.Errorf("the page has %d figures, want %d or more", len(figures), least)
	}
	for _, f := range figures {
		if f[2] != f[3] || !isRounded(f[1], f[3]) {
			t.Errorf("%s is %q (%s) on the page and %s in the JSON", f[0], f[1], f[2], f[3])
		}
	}
	for i, c := range r.Changes {
		tab.Click(fmt.Sprintf("#changes tr[data-key='%d']", i))
		want := fmt.Sprintf("Lit: %d frame", c.Contexts)
		if got := browser.Eval[string](tab, `found.textContent.replace(",", "")`); !strings.HasPrefix(got, want) {
			t.Errorf("the row of %+v gives %q", c, got)
		}
	}
}

// isRounded reports whether text, such as "+4.7 mJ" or "58%", is the exact number to within its last digit.
func isRounded(text, exact string) bool {
	digits, unit, _ := strings.Cut(strings.Replace(text, "%", " %", 1), " ")
	size := map[string]float64{"%": 1e-2, "": 1, "m": 1e-3, "µ": 1e-6, "n": 1e-9}[strings.TrimRight(unit, "Js")]
	_, places, _ := strings.Cut(digits, ".")
	shown, errShown := strconv.ParseFloat(digits, 64)
	want, errWant := strconv.ParseFloat(exact, 64)
	return errShown == nil && errWant == nil && math.Abs(shown-want/size) <= 0.501*math.Pow10(-len(places))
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
