package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"leadfoot/analysis/diff"
	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
)

// editedPhases builds testdata/targets/phases with pairs of old and new text.
func editedPhases(t *testing.T, edits ...string) string {
	t.Helper()
	if edits == nil { // This one is built once for all tests.
		return testtarget.Build(t, "testdata/targets/phases", testtarget.Options{Stripped: true})
	}
	source, err := os.ReadFile("testdata/targets/phases/main.go")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte(strings.NewReplacer(edits...).Replace(string(source))),
		0o666); err != nil {
		t.Fatal(err)
	}
	return testtarget.Build(t, dir, testtarget.Options{Stripped: true})
}

// needPerf ends a test whose command failed because this user may not sample.
func (v *invocation) needPerf() {
	v.t.Helper()
	if strings.Contains(v.stderr.String(), "opening stack samples") {
		testenv.Unavailable(v.t, v.stderr.String())
	}
}

// profileOf runs a command on the simulated board, and returns its recording.
func profileOf(t *testing.T, env []string, command ...string) string {
	t.Helper()
	v := invoke(t, append([]string{"--board", "sim:pi4", "--profile", "--"}, command...)...)
	v.Env = append(v.Env, env...)
	if err := v.Run(); err != nil {
		v.needPerf()
		t.Fatalf("%v\n%s", err, &v.stderr)
	}
	return filepath.Join(v.Dir, "run.lfr")
}

func diffOf(t *testing.T, args ...string) diff.Report {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if status := execute(append([]string{"diff", "--format", "json"}, args...), nil, &stdout, &stderr); status != 0 {
		t.Fatalf("diff: status %d: %s", status, &stderr)
	}
	var r diff.Report
	if err := json.Unmarshal(stdout.Bytes(), &r); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestDiffOfRealPrograms(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	before := profileOf(t, nil, editedPhases(t))
	if r := diffOf(t, before, before); r.Overlap != 1 || len(r.Changes) > 0 {
		t.Errorf("against itself: overlap %v, changes %+v", r.Overlap, r.Changes)
	}
	for name, tc := range map[string]struct {
		edits []string
		// want is the first change's kind and its path below main.main.
		want string
	}{
		"the same": {nil, ""},
		"slower":   {[]string{"40*time", "130*time"}, "weight main.load main.verify main.mix"},
		"wrapped": {[]string{"\t\tload()", "\t\tretry(load)", "func main",
			"//go:noinline\nfunc retry(f func()) { f() }\n\nfunc main"}, "insert main.retry"},
		"renamed":     {[]string{"load()", "fetch()"}, "rename main.fetch"},
		"no inlining": {[]string{"func load", "//go:noinline\nfunc load", "func mix", "//go:noinline\nfunc mix"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// On a busy machine the joules of so short a run depend on the neighbours.
			r := diffOf(t, "--sample", "cpu", before, profileOf(t, nil, editedPhases(t, tc.edits...)))
			got := ""
			// The kernel does work for the neighbours in whichever thread it interrupts.
			if i := slices.IndexFunc(r.Changes,
				func(c diff.Change) bool { return !slices.Contains(c.Path, "[kernel]") }); i >= 0 {
				c := r.Changes[i]
				got = c.Kind + " " + strings.Join(c.Path[slices.Index(c.Path, "main.main")+1:], " ")
			}
			if got != tc.want {
				t.Errorf("got %q, want %q; changes %+v", got, tc.want, r.Changes)
			}
		})
	}
}

func TestDiffCommandLine(t *testing.T) {
	t.Parallel()
	runScripts(t, "diff", "RECORDING="+profileOf(t, nil, editedPhases(t)))
}
