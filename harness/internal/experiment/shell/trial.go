package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/internal/linux/mono"
)

// RunFor runs one of the user's commands for a trial, within the trial's timeout, and with env added. An error
// calls the command by name, and holds the end of what it printed. An empty line does nothing.
func RunFor(ctx context.Context, q trial.Request, name, line string, env ...string) error {
	if line == "" {
		return nil
	}
	if q.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, q.Timeout, q.TimeoutError())
		defer cancel()
	}
	var printed trial.Output
	if err := Run(ctx, line, append(q.ShellEnv(), env...), &printed); err != nil {
		err = cmp.Or(context.Cause(ctx), err)
		return errors.New(strings.TrimSpace(fmt.Sprintf("%s failed: %v\n%s", name, err, trial.Tail(printed.Bytes()))))
	}
	return nil
}

// Cleanup runs a trial's cleanup command. After an interruption that still runs, but not for ever.
func Cleanup(ctx context.Context, q trial.Request) error {
	const grace = 10 * time.Second
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		mono.Sleep(lasting, grace)
		cancel()
	})()
	return RunFor(lasting, q, "--cleanup", q.Cleanup)
}
