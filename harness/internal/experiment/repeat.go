package experiment

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"leadfoot/harness/internal/run"
	"leadfoot/internal/caller"
	"leadfoot/internal/plan"
	"leadfoot/internal/text/secret"
)

// readRepeated takes the programs, the inputs and the inherited GC settings from the experiment to repeat.
func (x *experiment) readRepeated() (err error) {
	if len(x.Arms)+len(x.Sweeps)+len(x.Programs) > 0 || x.Controls {
		return errors.New("a stored experiment is repeated with its own arms and programs; " +
			"leave out --arm, --sweep, --controls and --program")
	}
	if x.repeated, err = plan.ReadToRepeat(x.Repeat); err != nil {
		return err
	}
	x.programs, x.Inputs = x.repeated.Programs, slices.Clone(x.Inputs)
	for key := range x.repeated.Setup {
		if path, ok := strings.CutPrefix(key, plan.InputPrefix); ok {
			x.Inputs = append(x.Inputs, path)
		}
	}
	for _, entry := range x.repeated.Shared {
		if key, _, _ := strings.Cut(entry, "="); slices.Contains(run.GCSettings, key) {
			x.Run.Env = append(slices.Clip(x.Run.Env), entry)
		}
	}
	return nil
}

// checkSameWork refuses a repetition that would do other work. The board and the builds may differ.
func (x *experiment) checkSameWork() error {
	for key, stored := range x.repeated.Setup {
		now := x.plan.Setup[key]
		isInput := key == plan.Input || strings.HasPrefix(key, plan.InputPrefix)
		if isInput && now != stored && (stored != secret.Masked || now == "") {
			return fmt.Errorf("%s is not what the experiment in %s read; give it the same data", key, x.Repeat)
		}
	}
	if strings.Contains(x.repeated.Setup[observersKey], "metrics=true") && x.Run.Metrics == nil {
		return fmt.Errorf("the experiment in %s measured metrics, which its plan does not hold; "+
			"give its --metrics or --metric again", x.Repeat)
	}
	for _, entry := range x.plan.Shared {
		key, _, _ := strings.Cut(entry, "=")
		if slices.Contains(run.GCSettings, key) && !slices.Contains(x.repeated.Shared, entry) {
			return fmt.Errorf("%s is set here, and was not for the experiment in %s; unset it", key, x.Repeat)
		}
	}
	return nil
}

// isRepeated reports whether dir is the folder of the experiment to repeat.
func (x *experiment) isRepeated(dir string) bool {
	a, errA := caller.Stat(dir)
	b, errB := caller.Stat(x.Repeat)
	return errA == nil && errB == nil && os.SameFile(a, b)
}
