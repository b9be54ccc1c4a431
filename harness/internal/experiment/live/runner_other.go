//go:build !linux

package live

import (
	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/harness/internal/run"
)

// New fails on this system.
func New(Options) (trial.Runner, error) { return nil, run.ErrNeedsLinux }

// Command knows no process on this system.
func Command(int) []string { return nil }
