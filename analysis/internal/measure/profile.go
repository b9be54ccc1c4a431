package measure

import (
	"cmp"
	"fmt"

	"leadfoot/analysis/internal/measure/stackprof"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/warning"
)

// addProfile adds the collector's work that only stacks show, and says where
// they could not be unwound.
func (r *measurement) addProfile() error {
	p, err := stackprof.Load(r.run, r.model)
	if err != nil || p == nil {
		return err
	}
	if !p.Callers {
		r.warn(warning.ProfileNoCallers, "32-bit ARM programs have no frame pointers, "+
			"so the profile shows which function ran and not who called it, and roles are rough; "+
			"build for arm64 to get stacks")
		return nil
	}
	if r.CollectorJ != nil && p.Samples > 0 {
		unmarked, _ := p.Unmarked()
		r.CollectorFullJ = new(*r.CollectorJ + unmarked)
	}
	const worthSaying = 0.01
	if share := float64(p.Repaired) / float64(p.Samples); share >= worthSaying {
		r.warn(warning.ProfileCallersEstimated, fmt.Sprintf("the kernel cut %s of the stacks at the runtime's "+
			"system stack; their callers are taken from nearby samples, or shown as lost", figure.Percent(share)))
	}
	if share := float64(p.Deep) / float64(p.Samples); share >= worthSaying {
		r.warn(warning.ProfileTooDeep, fmt.Sprintf("%s of the stacks lack their outer frames and are shown under "+
			"\"[too deep]\"; raise kernel.perf_event_max_stack", figure.Percent(share)))
	}
	return nil
}

// Profile reads the whole run's profile, and returns nil if the recording has none. It has
// joules once a window has been charged in [Full], if power could be fitted to CPU use.
func (a *Analyser) Profile() (*stackprof.Profile, error) {
	return stackprof.Load(a.whole, cmp.Or(a.fit, &fit{}).model)
}
