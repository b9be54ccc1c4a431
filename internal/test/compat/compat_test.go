package compat

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A recorder keeps a test's complaints in place of failing it.
type recorder struct {
	testing.TB
	complaints string
}

func (r *recorder) Errorf(format string, _ ...any) { //nolint:forbidigo // The signature is testing.TB's.
	r.complaints += format
}

func TestListsOnlyGrow(t *testing.T) {
	for _, tc := range []struct{ lines, update, complaint, after string }{
		{"c b", "", "", "b c"},
		{"a b c", "", "lacks these", "b c"},
		{"a b c", "1", "", "a b c"},
		{"b", "", "changed or gone", "b c"},
		{"b d", "1", "changed or gone", "b c d"},
	} {
		t.Setenv("LEADFOOT_UPDATE", tc.update)
		path, r := filepath.Join(t.TempDir(), "list"), &recorder{TB: t}
		must(t, os.WriteFile(path, []byte("b\nc\n"), 0o644))
		Check(r, path, strings.Fields(tc.lines))
		after, err := os.ReadFile(path)
		must(t, err)
		if !strings.Contains(r.complaints, tc.complaint) || (r.complaints == "") != (tc.complaint == "") ||
			strings.Join(strings.Fields(string(after)), " ") != tc.after {
			t.Errorf("%+v: the list is %q, with complaints %q", tc, after, r.complaints)
		}
	}
}
