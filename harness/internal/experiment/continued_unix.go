//go:build unix

package experiment

import (
	"os"
	"os/signal"
	"syscall"
)

// notifyContinued sends to c when this process goes on after it was stopped.
func notifyContinued(c chan<- os.Signal) { signal.Notify(c, syscall.SIGCONT) }
