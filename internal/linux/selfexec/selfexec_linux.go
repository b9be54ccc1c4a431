// Package selfexec starts the running executable again in a named role, which
// is how Leadfoot gets its small helper processes out of one binary.
package selfexec

import (
	"os"
	"os/exec"
	"syscall"
)

// prefix is short so that "pkill leadfoot" reaches only the harness, which then
// ends its helpers in good order.
const prefix = "lf-"

// Signals are those that would end a process of ours, and are meant for the
// measured program.
var Signals = []os.Signal{
	syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM,
}

// Handle runs main and exits with its result if this process was started in
// the given role, and otherwise returns. Call it from an init function: the
// role then works in every program that links the package, tests included, and
// main runs on the process's first thread.
func Handle(role string, main func(args []string) int) {
	if len(os.Args) > 0 && os.Args[0] == prefix+role {
		_ = os.WriteFile("/proc/self/comm", []byte(os.Args[0]), 0) // Or ps would call it "exe".
		// Under the race detector os.Exit waits a second, with the program's streams open.
		syscall.Exit(main(os.Args[1:]))
	}
}

// Command prepares a process in the given role. It works after the executable
// has been replaced or removed, as "go run" does.
func Command(role string, args ...string) *exec.Cmd {
	return &exec.Cmd{Path: "/proc/self/exe", Args: append([]string{prefix + role}, args...)}
}
