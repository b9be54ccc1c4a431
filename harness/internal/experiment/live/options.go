// Package live is the runner whose trials are blocks in a process that is already running. Make one with [New], and
// use it as package trial describes.
//
// A block starts from the process's own settings and ends with them, so nothing is left to undo between two
// blocks. A helper process, the switcher, makes each change and takes it back. It does so too if Leadfoot is killed.
package live

import (
	"time"

	"leadfoot/harness/internal/run"
)

// Options describes the blocks of an experiment.
type Options struct {
	// Run has the process as its PID, and the board, meter, observers and policy.
	Run run.Options
	// Block is how long a block is measured, unless there is a load.
	Block time.Duration
	// Load is the shell command that the asking side will run in each block. The runner runs it too while a
	// setting lands, because a service without work does not collect.
	Load string
	// An arm's variables are written into the Go runtime, or given to the shell command Switch.
	WriteRuntime bool
	Switch       string
}
