// Package load puts the load on a service. It runs on the asking side of an experiment, so that the load generator
// need not be in the meter's reading. Fill in a [Service], and call [Service.Load] for each trial.
package load

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"leadfoot/harness/internal/experiment/shell"
	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/internal/linux/mono"
	"leadfoot/recording"
)

// A Service says when a program is ready for its load, and what that load is.
type Service struct {
	Ready Ready
	// ReadyTimeout is how long the program may take to be ready. Zero is a minute.
	ReadyTimeout time.Duration
	// Command is the load, as a shell command.
	Command string
	// Elsewhere is set if the program runs on another machine.
	Elsewhere bool
}

// Load waits until the program of a started trial is ready, runs the load with env added, and marks it in the
// trial. It returns the end of what the load printed. It gives up when the program ends.
func (s Service) Load(ctx context.Context, t trial.Trial, env []string) (printed []byte, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-t.Ending():
			cancel()
		case <-ctx.Done():
		}
	}()
	timeout := cmp.Or(s.ReadyTimeout, time.Minute)
	waiting, stopWaiting := context.WithTimeout(ctx, timeout)
	defer stopWaiting()
	if err := s.Ready.wait(waiting, env, t.Printed); err != nil {
		if s.Elsewhere && s.Ready.line == nil {
			err = fmt.Errorf("%w; --ready and --load run on this machine, so give them the board's address, "+
				"and have the service listen on it", err)
		}
		return nil, fmt.Errorf("the service was not ready within %v: %w", timeout, err)
	}
	var output trial.Output
	t.Mark(recording.LoadMark{At: mono.Now()})
	end, err := shell.RunTimed(ctx, s.Command, env, &output)
	if err != nil {
		return output.Bytes(), fmt.Errorf("the load failed: %w", err)
	}
	t.Mark(recording.LoadMark{At: end, Ended: true})
	return output.Bytes(), nil
}
