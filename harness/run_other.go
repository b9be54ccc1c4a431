//go:build !linux

package harness

import (
	"context"
	"io"

	"leadfoot/harness/internal/run"
)

// Run fails on this system, as do [Check], [DryRun] and [Doctor].
func Run(context.Context, Options) (Result, error) { return Result{}, run.ErrNeedsLinux }

// Check fails on this system.
func Check(Options) error { return run.ErrNeedsLinux }

// DryRun fails on this system.
func DryRun(io.Writer, Options) error { return run.ErrNeedsLinux }

// Doctor fails on this system.
func Doctor(context.Context, io.Writer, DoctorOptions) error { return run.ErrNeedsLinux }
