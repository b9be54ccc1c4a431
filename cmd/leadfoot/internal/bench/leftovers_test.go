package bench

import (
	"os"
	"path/filepath"
	"testing"
)

func TestABuildRemovesWhatAKilledOneLeft(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	o := Options{Dir: t.TempDir(), Packages: []string{"."}, Cache: t.TempDir(), Say: func(string) {}}
	write := func(path, text string) string {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		return path
	}
	write(filepath.Join(o.Dir, "go.mod"), "module x.test/a\ngo 1.21\n")
	write(filepath.Join(o.Dir, "a_test.go"), `package a; import "testing"; func BenchmarkA(*testing.B) {}`)
	result := write(filepath.Join(o.Cache, "build-results", "plan.json"), "")
	left := write(filepath.Join(o.Cache, "build-0123abcd-1", "new", "0-a.test"), "")
	part := write(filepath.Join(o.Cache, "part-123", "VERSION"), "")

	var binaries []string
	for range 2 {
		built, err := Build(t.Context(), o)
		if err != nil {
			t.Fatal(err)
		}
		defer built.Remove() //nolint:errcheck // The test's folders go anyway.
		binaries = append(binaries, built.Working[0].Path)
	}
	// The first build is still in use while the second is made.
	for path, kept := range map[string]bool{left: false, part: false, result: true, binaries[0]: true} {
		if _, err := os.Stat(path); (err == nil) != kept {
			t.Errorf("%s: kept should be %t: %v", path, kept, err)
		}
	}
}
