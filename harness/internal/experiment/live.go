package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"leadfoot/harness/internal/experiment/live"
	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/harness/internal/run"
	"leadfoot/internal/plan"
)

// A block lasts defaultBlock unless it is given a length. One below leastBlock would be mostly its own edges.
const defaultBlock, leastBlock = 10 * time.Second, 100 * time.Millisecond

// isLive reports whether the trials are blocks in a running process.
func (e Experiment) isLive() bool { return e.Run.PID != 0 }

// checkLive refuses what cannot be done in a running process, and takes the command from that process.
func (x *experiment) checkLive() error {
	if !x.isLive() {
		if x.WriteRuntime || x.Switch != "" || cmp.Or(x.Block, defaultBlock) != defaultBlock {
			return errors.New("--block, --switch and --write-runtime are for a running process; name it with --pid")
		}
		return nil
	}
	switch x.Block = cmp.Or(x.Block, defaultBlock); {
	case len(x.Run.Command)+len(x.programs)+len(x.Run.MorePIDs) > 0 || x.Run.Match != "" || x.Repeat != "":
		return errors.New("--pid measures one running process; leave out the command, --program and --plan FOLDER")
	case x.WriteRuntime && x.Switch != "":
		return errors.New("--write-runtime and --switch are two ways to do the same; keep one")
	case x.Block < leastBlock:
		return fmt.Errorf("--block %v is too short; use at least %v, and enough for ten cycles", x.Block, leastBlock)
	case x.CoolC != 0:
		return errors.New("a running service keeps the board warm, so --cool cannot be used with --pid")
	case x.Load == "" && x.Operations != "":
		return errors.New("--ops reads what a load prints, and a running process's output is not read; add --load")
	case strings.HasPrefix(x.Ready, "log:"):
		return errors.New("a running process's output is not read; use another kind of --ready, or none")
	}
	// The runner says why there is no process.
	if x.Run.Command = live.Command(x.Run.PID); len(x.Run.Command) == 0 {
		x.Run.Command = []string{""}
	}
	return nil
}

// readiness returns the test of whether a service is ready. One that is already running needs none.
func (x *experiment) readiness() string {
	if x.isLive() {
		return cmp.Or(x.Ready, "true")
	}
	return x.Ready
}

func (e Experiment) newLiveRunner(shared run.Options) (trial.Runner, error) {
	if e.On != nil {
		return nil, errors.New("--pid cannot be used with --on; run Leadfoot on the board itself")
	}
	return live.New(live.Options{
		Run: shared, Block: e.Block, Load: e.Load, WriteRuntime: e.WriteRuntime, Switch: e.Switch,
	})
}

// livePlan returns the part of the plan that describes the blocks, or nil. The process's ID is no part of it, so
// that an experiment can be resumed after the service has restarted.
func (x *experiment) livePlan() *plan.Live {
	if !x.isLive() {
		return nil
	}
	p := &plan.Live{WriteRuntime: x.WriteRuntime, Switch: x.Switch}
	if x.Load == "" {
		p.BlockS = x.Block.Seconds()
	}
	return p
}
