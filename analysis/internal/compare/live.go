package compare

import (
	"math"

	"leadfoot/analysis/internal/result"
	"leadfoot/internal/plan"
)

func liveOf(p *plan.Plan) *result.Live {
	if p.Live == nil {
		return nil
	}
	live := &result.Live{WriteRuntime: p.Live.WriteRuntime, Switch: p.Live.Switch}
	if p.Live.BlockS > 0 {
		live.BlockS = new(p.Live.BlockS)
	}
	return live
}

// liveBasis corrects the basis for blocks in a running process. It never goes by energy.
func (e *builder) liveBasis() result.Basis {
	switch {
	case e.OwnTraffic() && e.armsChangeWork():
		return result.PerOperation
	case e.OwnTraffic():
		// Traffic that varies by itself is noise in both arms. Dividing by it would add more, since much of a
		// board's power does not depend on the work.
		return result.OverEqualWindow
	case e.Live != nil && e.Basis == result.OverEqualWindow && e.IdlePowerW == nil:
		return result.ToFinish // The board never rested, so a faster load cannot be charged for waiting.
	}
	return e.Basis
}

// armsChangeWork reports whether an arm is shown to do more or less work in a block than the baseline, as in a
// program that works as fast as it can.
func (e *builder) armsChangeWork() bool {
	work := func(_ *builder, run, _ *result.TrialFigures) *float64 { return run.Operations }
	for arm := 1; arm < len(e.Arms); arm++ {
		ratios, _ := e.pairs(asRun, 0, arm, work)
		if c := e.changeOf(ratios, 1); c != nil && (c.Low > 0 || c.High < 0) && math.Abs(c.Estimate) > sameWork {
			return true
		}
	}
	return false
}
