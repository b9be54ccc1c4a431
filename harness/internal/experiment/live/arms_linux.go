package live

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/internal/goruntime"
)

const (
	procsVariable = "GOMAXPROCS"
	mib           = 1 << 20
	// leastPercent is the least room that an arm must leave the heap to grow in, as a percentage of the live heap.
	leastPercent = 10
)

// isWritable reports whether a KEY=VALUE setting is one that can be written into the runtime.
func isWritable(entry string) bool {
	return strings.HasPrefix(entry, "GOGC=") || strings.HasPrefix(entry, "GOMEMLIMIT=")
}

// checkArm refuses an arm that cannot be switched on in the running process, or that would put it at risk.
func (r *runner) checkArm(q trial.Request) error {
	if err := r.checkSwitchable(q); err != nil {
		return err
	}
	return r.checkMemory(q.Env)
}

func (r *runner) checkSwitchable(q trial.Request) error {
	if !slices.Equal(q.Command, r.command) {
		return errors.New("a running process cannot change its command; drop the arm, or measure without --pid")
	}
	for _, entry := range q.Env {
		switch key, _, _ := strings.Cut(entry, "="); {
		case r.Switch != "":
		case !isWritable(entry):
			return fmt.Errorf("%s cannot be changed from outside a running process. "+
				"If the service has a control for it, call that with --switch COMMAND", key)
		case !r.WriteRuntime:
			return fmt.Errorf("say how to change %s in the running process: --switch COMMAND calls the service's "+
				"own control, and --write-runtime writes it into the process's memory", key)
		}
	}
	return nil
}

// checkMemory refuses settings under which the process could run out of memory, or would collect without pause.
func (r *runner) checkMemory(env []string) error {
	own := r.first
	if now, err := r.program.read(); err == nil { // The heap may have grown since.
		own.LiveBytes, own.OverheadBytes = now.LiveBytes, now.OverheadBytes
	}
	arm, err := own.With(env...)
	if err != nil {
		return err
	}
	most := r.program.process().MostMemory()
	least := own.LiveBytes + own.LiveBytes*leastPercent/100 + own.OverheadBytes + mib
	mayGrow := arm.CollectsLessThan(own.Values) || arm.LimitBytes > own.LimitBytes
	switch {
	case mayGrow && arm.LimitBytes == goruntime.NoLimit:
		return fmt.Errorf("it lets the heap grow with no memory limit, so the running service could run out of "+
			"memory. Add what the service may use to the arm, as in --arm 'GOGC=400 GOMEMLIMIT=%dMiB'",
			min(max(6*least, 64*mib), most/2)/mib)
	case mayGrow && arm.LimitBytes >= most:
		return fmt.Errorf("it lets the heap grow to %d MiB, but the machine or the process's control group has only "+
			"%d MiB. Give the arm a lower GOMEMLIMIT", arm.LimitBytes/mib, most/mib)
	case arm.LimitBytes < min(least, own.LimitBytes):
		return fmt.Errorf("the service needs about %d MiB for its live heap and its runtime, so under this memory "+
			"limit it would collect without pause. Give the arm a higher GOMEMLIMIT", least/mib+1)
	case own.CollectsLessThan(arm) && arm.Percent < leastPercent:
		return fmt.Errorf("with so low a GOGC the service would collect without pause; use %d or more", leastPercent)
	}
	return nil
}
