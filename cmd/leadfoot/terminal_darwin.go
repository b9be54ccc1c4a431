package main

import (
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"
)

const getTerminalMode = unix.TIOCGETA

// dieOfInterrupt ends us as Ctrl-C ended the program. Only that makes a shell leave a loop or a script.
func dieOfInterrupt() {
	signal.Reset(unix.SIGINT)
	// If we survive, the exit status tells of the signal.
	_ = unix.Kill(os.Getpid(), unix.SIGINT)
	time.Sleep(100 * time.Millisecond) // Another thread may take it.
}
