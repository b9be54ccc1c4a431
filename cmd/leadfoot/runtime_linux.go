package main

import (
	"math"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"leadfoot/internal/linux/proc"
	"leadfoot/internal/linux/selfexec"
	"leadfoot/internal/linux/wakeup"
)

// endingSignals would end us, and are meant for the measured program.
var endingSignals = selfexec.Signals

// ignoreRuntimeSettings keeps variables that are meant for the measured program
// from applying to Leadfoot, which is a Go program too. They stay in the
// environment.
func ignoreRuntimeSettings() {
	const saved = "LEADFOOT_GODEBUG"
	if value, ok := os.LookupEnv(saved); ok {
		_, _ = os.Setenv("GODEBUG", value), os.Unsetenv(saved) // Both names are valid.
	} else if value := os.Getenv("GODEBUG"); strings.Contains(value, "trace=") {
		// Our own trace lines would pass for the program's. The runtime reads these
		// settings only as it starts, so start again without them.
		env := os.Environ()
		env[slices.Index(env, "GODEBUG="+value)] = "GODEBUG=" // It keeps its place.
		if self, err := os.Executable(); err == nil {
			_ = syscall.Exec(self, os.Args, append(env, saved+"="+value)) // It returns only if we must do without.
		}
	}
	debug.SetGCPercent(100)
	debug.SetMemoryLimit(math.MaxInt64)
}

// quietRuntime is for a command that records, whose own wake-ups are in the reading, and which shares the memory of
// a small board with the program.
func quietRuntime() {
	// The meter, the event source, three readers of perf rings, the recording's
	// writer and the wait for the program.
	const waiters = 7
	wakeup.SlowMonitor(waiters)
	proc.ReleaseStartPages()
}
