package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// promptExit spares each run of a binary with the race detector a second's wait.
const promptExit = "GORACE=atexit_sleep_ms=0"

// TestMain puts this binary on the PATH as "leadfoot".
func TestMain(m *testing.M) {
	// The tests' folders are private, so "sudo go test" must not act for its caller.
	if filepath.Base(os.Args[0]) != "leadfoot" {
		_ = os.Unsetenv("SUDO_UID") // The name is valid.
	}
	testscript.Main(m, map[string]func(){"leadfoot": main})
}

// runScripts runs the scripts in testdata/dir, with env added to their
// environment and with settings of their own.
func runScripts(t *testing.T, dir string, env ...string) {
	t.Helper()
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", dir),
		RequireExplicitExec: true,
		UpdateScripts:       os.Getenv("LEADFOOT_UPDATE") != "",
		Setup: func(e *testscript.Env) error {
			e.Vars = append(append(e.Vars, promptExit), env...)
			e.Setenv("LEADFOOT_CONFIG_DIR", filepath.Join(e.WorkDir, ".config"))
			return nil
		},
	})
}

func TestUsage(t *testing.T) {
	t.Parallel()
	runScripts(t, "usage")
}

// skipIfShort leaves a test that takes seconds out of the quick suite.
func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it takes seconds")
	}
}
