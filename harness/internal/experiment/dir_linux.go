package experiment

import (
	"fmt"
	"maps"
	"strings"

	"leadfoot/internal/caller"
	"leadfoot/internal/plan"
)

// chooseDir names a folder after the plan, unless the user named one.
func (x *experiment) chooseDir() {
	if x.Dir != "" {
		return
	}
	// An earlier release named it after the plan with its credentials.
	for _, old := range []*plan.Plan{x.planWithDefaultGCTrace(), x.plan} {
		if x.Dir = dirOf(old); !x.Fresh && exists(x.Dir) {
			return
		}
	}
	name := dirOf(x.plan.Masked())
	x.Dir = name
	for n := 2; x.Fresh && exists(x.Dir); n++ {
		x.Dir = fmt.Sprint(name, "-", n)
	}
}

func dirOf(p *plan.Plan) string { return "leadfoot-ab-" + p.Digest() }

func exists(path string) bool {
	_, err := caller.Lstat(path)
	return err == nil
}

// planWithDefaultGCTrace returns the plan as it was stored by the releases that
// turned gctrace on unless they were told not to.
func (x *experiment) planWithDefaultGCTrace() *plan.Plan {
	p := *x.plan
	p.Setup = maps.Clone(p.Setup)
	old := fmt.Sprint("gctrace=", !x.Run.NoGCTrace)
	asBefore := strings.NewReplacer("gctrace=false", old, "gctrace=asked", old)
	p.Setup[observersKey] = asBefore.Replace(p.Setup[observersKey])
	return &p
}

// keepOldGCTrace finishes an experiment of such a release as it began, since
// runs with and without gctrace cannot be pooled.
func (x *experiment) keepOldGCTrace() {
	stored, err := plan.Read(x.Dir)
	if err != nil || x.Run.NoGCTrace {
		return // Opening the folder reports any error that matters.
	}
	files, _ := caller.ReadDir(x.Dir) // The same.
	old := x.planWithDefaultGCTrace()
	if stored.Setup[observersKey] == old.Setup[observersKey] && len(stored.Stored(files)) > 0 {
		x.plan, x.oldGCTrace = old, true
	}
}
