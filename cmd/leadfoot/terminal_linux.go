package main

import (
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

const getTerminalMode = unix.TCGETS

// dieOfInterrupt ends us as Ctrl-C ended the program. Only that makes a shell
// leave a loop or a script.
func dieOfInterrupt() {
	signal.Reset(syscall.SIGINT)
	runtime.LockOSThread()
	// If we survive, the exit status tells of the signal.
	_ = syscall.Tgkill(os.Getpid(), syscall.Gettid(), syscall.SIGINT)
}
