package compat

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The manual's program is built outside the module, where it can use only what is public.
func TestTheManualsGoProgramRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("it links a large program")
	}
	t.Parallel()
	root, err := filepath.Abs("../../..")
	must(t, err)
	page, err := os.ReadFile(filepath.Join(root, "docs/library.md"))
	must(t, err)
	_, program, _ := strings.Cut(string(page), "```go\n")
	program, _, _ = strings.Cut(program, "```")
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(program), 0o600))

	build := exec.Command("go", "build", "-ldflags=-w", "-o", dir, filepath.Join(dir, "main.go"))
	build.Dir = root
	if text, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	run := exec.Command("./main", filepath.Join(root, "internal/test/compat/testdata/format1/experiment"))
	run.Dir = dir
	text, err := run.CombinedOutput()
	for _, want := range []string{" cycles, simulated\n", "cap:900MHz", `"verdict"`} {
		if err != nil || !strings.Contains(string(text), want) {
			t.Fatalf("%v; there is no %q in:\n%s", err, want, text)
		}
	}
}
