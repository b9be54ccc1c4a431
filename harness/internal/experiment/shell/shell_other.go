//go:build !linux

package shell

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"time"

	"leadfoot/internal/linux/mono"
	"leadfoot/recording"
)

// Run runs a command line with env added. When ctx ends, it and all that it started are killed.
func Run(ctx context.Context, line string, env []string, out io.Writer) error {
	cmd := shellCommand(ctx, line)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), out, out
	cmd.WaitDelay = time.Second // A command may leave something running that holds its output open.
	return outcome(cmd.Run())
}

// RunTimed is like [Run], but also returns the instant at which the shell exited.
func RunTimed(ctx context.Context, line string, env []string, out io.Writer) (recording.Time, error) {
	// With a file as the output, waiting ends when the shell exits, whatever it left running.
	printed, err := os.CreateTemp("", "leadfoot-load-*")
	if err != nil {
		return 0, err
	}
	defer func() { _, _ = printed.Close(), os.Remove(printed.Name()) }() // It is a temporary file.
	err = Run(ctx, line, env, printed)
	ended := mono.Now()
	_, readErr := io.Copy(out, io.NewSectionReader(printed, 0, math.MaxInt64))
	return ended, errors.Join(err, readErr)
}
