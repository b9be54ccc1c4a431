//go:build slow

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestSlowDemoNeedsNoRootAndLeavesNoFiles(t *testing.T) {
	t.Parallel()
	v := invoke(t)
	v.Args = []string{"leadfoot", "demo"}
	v.asOrdinaryUser()
	v.finish(0)
	for _, want := range []string{`(?m)^ +shuffled +[1-9]\d* .* mJ`, `\(simulated\)`, `GC cycles`, `3 arms, 6 rounds`,
		`cap:70%`, `saves|costs|inconclusive`, `prediction`} {
		if !regexp.MustCompile(want).Match(v.stdout.Bytes()) {
			t.Errorf("no %s in:\n%s", want, &v.stdout)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(v.Dir, "*")); slices.ContainsFunc(left,
		func(path string) bool { return path != v.Path }) {
		t.Errorf("it left %q", left)
	}
}

func TestSlowTheGoCompilerReportsItsCycles(t *testing.T) {
	t.Parallel()
	v := invoke(t)
	var source strings.Builder
	source.WriteString("package p\n")
	for i := range 3000 {
		fmt.Fprintf(&source, "func F%d(m map[string][]int) (n int) { for k, "+
			"v := range m { n += len(k) * len(append(v, %[1]d)) }; return }\n", i)
	}
	if err := os.WriteFile(filepath.Join(v.Dir, "p.go"), []byte(source.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	v.Path, v.Args = "/bin/sh", []string{
		"sh", "-c", `exec leadfoot run -o run.lfr -- "$(go env GOTOOLDIR)/compile" -p p p.go`,
	}
	v.finish(0)
	if r := v.report(); len(r.Cycles) == 0 || r.MissedCycles != 0 {
		t.Errorf("%+v\n%s", r, &v.stderr)
	}
}
