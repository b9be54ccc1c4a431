//go:build !linux

package main

import (
	"os"
	"syscall"
)

// endingSignals would end us, and are meant for the measured program.
var endingSignals = []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM}

// ignoreRuntimeSettings has nothing to do where no program is measured.
func ignoreRuntimeSettings() {}

// quietRuntime has nothing to do where no meter reads this process.
func quietRuntime() {}
