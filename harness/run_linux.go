package harness

import (
	"context"
	"io"

	"leadfoot/harness/internal/run"
)

// Run observes one program and writes its recording to o.Output. Cancelling ctx
// sends a command SIGTERM and waits for it, or ends the observation of a PID.
// A program that fails is not an error; see [Result].
func Run(ctx context.Context, o Options) (Result, error) {
	return run.Run(ctx, o, nil)
}

// Check reports what would keep [Run] from starting, as far as that can be told
// without starting anything or touching a device.
func Check(o Options) error {
	_, err := run.Prepare(o)
	return err
}

// DryRun lists the points that o.Metrics would probe in the program, and their
// predicted cost. It does not start or touch the program.
func DryRun(w io.Writer, o Options) error { return run.DryRun(w, o) }
