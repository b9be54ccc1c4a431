// Package compat holds releases to their promise: flags, JSON fields and stored
// files only grow. Its testdata lists the first two, and has
// files of every format that was ever released.
package compat

import (
	"os"
	"slices"
	"strings"
	"testing"
)

const howToUpdate = "LEADFOOT_UPDATE=1 go test -run Promised ./internal/test/compat ./cmd/leadfoot"

// Check fails unless the file at path has just the given lines. With
// LEADFOOT_UPDATE set it adds the new ones. It never takes a line out.
func Check(tb testing.TB, path string, lines []string) {
	tb.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	if gone := without(promised, lines); gone != "" {
		tb.Errorf("%s promises these, and they have changed or gone. "+
			"Users depend on them: put them back, and add what is new beside them.\n%s", path, gone)
	}
	switch added := without(lines, promised); {
	case added == "":
	case os.Getenv("LEADFOOT_UPDATE") == "":
		tb.Errorf("%s lacks these. If they are to stay for good, add them with\n\t%s\n%s", path, howToUpdate, added)
	default:
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(promised, lines))))
		if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			tb.Fatal(err)
		}
	}
}

// without returns the lines of a that b lacks.
func without(a, b []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(a), func(line string) bool {
		return slices.Contains(b, line)
	}), "\n")
}
