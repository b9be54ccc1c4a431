package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"leadfoot/harness/internal/experiment/shell"
	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/internal/goruntime"
	"leadfoot/internal/goruntime/gccontrol"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/plan"
)

// A change takes a program from its own settings to those of an arm, and back. It is plain data.
type change struct {
	Program program
	// Root is where the journal is kept.
	Root string
	// Switch is the user's shell command. Without one, the settings are written into the runtime.
	Switch string
	Own    goruntime.Values
	// Baseline holds the program's own value of each variable that an arm sets, as KEY=VALUE.
	Baseline []string
	Arm      trial.Request
}

func (c change) apply(ctx context.Context) error {
	if c.Switch != "" {
		return c.runSwitch(ctx, c.Arm)
	}
	to, err := c.Own.With(c.Arm.Env...)
	if err != nil {
		return err
	}
	controller, err := c.Program.open(os.O_RDWR)
	if err != nil {
		return err
	}
	return errors.Join(controller.Set(c.Root, c.Own, to), controller.Close())
}

// undo may be called however far apply has come, and more than once.
func (c change) undo() error {
	if c.Switch == "" {
		_, err := gccontrol.PutBack(c.Root, c.Program.PID)
		return err
	}
	if c.Arm.Arm == plan.Baseline || c.Program.checkSame() != nil {
		return nil
	}
	back := c.Arm
	back.Arm, back.Env = plan.Baseline, nil
	if err := c.runSwitch(context.Background(), back); err != nil {
		return fmt.Errorf("the service may still have the settings of %s, so switch it back to %v yourself: %w",
			c.Arm.Arm, c.Baseline, err)
	}
	return nil
}

// switchTimeout limits the switch if the experiment has no timeout. obeyTimeout is the time that a service has to
// act on it, as when the switch only tells it to read its settings again.
const switchTimeout, obeyTimeout = time.Minute, 5 * time.Second

// runSwitch runs the user's command for an arm, and waits until the runtime shows the arm's values.
func (c change) runSwitch(ctx context.Context, q trial.Request) error {
	q.Timeout = cmp.Or(q.Timeout, switchTimeout)
	env := slices.Concat(c.Baseline, q.Env)
	if err := shell.RunFor(ctx, q, "--switch", c.Switch, env...); err != nil {
		return err
	}
	// An arm that names neither value may mean anything to the switch.
	if c.Program.RuntimeStart == 0 || !slices.ContainsFunc(c.Arm.Env, isWritable) {
		return nil
	}
	want, err := c.Own.With(q.Env...)
	for began := time.Now(); err == nil; {
		var now gccontrol.State
		if now, err = c.Program.read(); err != nil || now.Values == want {
			break
		}
		if time.Since(began) > obeyTimeout || !mono.Sleep(ctx, 50*time.Millisecond) {
			return fmt.Errorf("after --switch the service has %v, and not %v; "+
				"the command must pass on both $GOGC and $GOMEMLIMIT", now.Values, want)
		}
	}
	return err
}
