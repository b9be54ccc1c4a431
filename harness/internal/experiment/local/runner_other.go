//go:build !linux

package local

import (
	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/harness/internal/run"
)

// New fails on this system.
func New(run.Options) (trial.Runner, error) { return nil, run.ErrNeedsLinux }
