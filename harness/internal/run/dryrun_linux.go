package run

import (
	"errors"
	"fmt"
	"io"

	"leadfoot/harness/internal/run/launch"
	"leadfoot/internal/goruntime/gobin"
	"leadfoot/internal/linux/proc"
)

// DryRun lists the points that o.Metrics would probe in the program, and their
// predicted cost. It does not start or touch the program.
func DryRun(w io.Writer, o Options) (err error) {
	if o.Metrics == nil {
		return errors.New("--dry-run shows what metrics would probe; name some with --metrics or --metric")
	}
	setup := Setup{Options: o}
	if err := errors.Join(setup.findProcesses(), setup.checkTarget()); err != nil {
		return err
	}
	o = setup.Options
	executable := proc.Process(o.PID).Exe()
	if o.PID == 0 {
		if executable, err = launch.Find(o.Command[0]); err != nil {
			return err
		}
	}
	if err = o.Metrics.DryRun(w, executable); errors.Is(err, gobin.ErrNotGo) {
		return fmt.Errorf("%w; for a dry run, name the Go program itself and not a wrapper", err)
	}
	return err
}
