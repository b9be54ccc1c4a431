package measure

import (
	"fmt"

	"leadfoot/analysis/internal/measure/stackprof"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/warning"
)

// addProfile adds the collector's work that only stacks show, and says where
// they could not be unwound.
func (r *measurement) addProfile() error {
	p, err := r.analyser.Profile(r.window)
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

// Profile reads a window's profile, and returns nil if the recording has none. It has
// joules once a window has been charged, if power could be fitted to CPU use.
func (a *Analyser) Profile(w result.Window) (*stackprof.Profile, error) {
	loader, err := stackprof.NewLoader(a.whole.File)
	if err != nil || loader == nil {
		return nil, err
	}
	if err := a.addToProfile(loader, w); err != nil {
		return nil, err
	}
	return loader.Profile(), nil
}

func (a *Analyser) addToProfile(loader *stackprof.Loader, w result.Window) error {
	s := selectionOf(a.whole, w)
	for p, err := range a.parts(s.From, s.EndBy) {
		if err == nil {
			err = loader.Add(p.Run, a.modelIn(p), s.From, s.EndBy)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
