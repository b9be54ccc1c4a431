// Package testenv decides whether a test can run on this machine.
package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// Unavailable ends a test that this machine or user cannot run. It skips with
// the reason, except under CI=true, where every test must run.
func Unavailable(tb testing.TB, reason string) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf("may not skip under CI=true: %s", reason)
	}
	tb.Skip(reason)
}

// NeedRoot ends the test unless it runs as root. what names the privileged
// thing that it does.
func NeedRoot(tb testing.TB, what string) {
	tb.Helper()
	if os.Geteuid() != 0 {
		Unavailable(tb, what+" needs root")
	}
}

// Data returns the path of a file or folder of outside data, which is not part
// of the repository, and skips the test when there is none.
func Data(tb testing.TB, elem ...string) string {
	tb.Helper()
	dir := os.Getenv("LEADFOOT_TESTDATA")
	if dir == "" {
		tb.Skip("LEADFOOT_TESTDATA does not name a folder of outside data")
	}
	return filepath.Join(append([]string{dir}, elem...)...)
}
