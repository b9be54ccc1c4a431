package experiment

import (
	"fmt"
	"maps"

	"leadfoot/internal/caller"
	abplan "leadfoot/internal/plan"
)

// chooseDir names a folder after the plan, unless the user named one.
func (x *experiment) chooseDir() {
	if x.Dir != "" {
		return
	}
	// An earlier release named it after the plan with its credentials.
	for _, old := range []*abplan.Plan{x.planWithDefaultGCTrace(), x.plan} {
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

func dirOf(p *abplan.Plan) string { return "leadfoot-ab-" + p.Digest() }

func exists(path string) bool {
	_, err := caller.Lstat(path)
	return err == nil
}

// planWithDefaultGCTrace returns the plan as it was stored by the releases that
// turned gctrace on unless they were told not to.
func (x *experiment) planWithDefaultGCTrace() *abplan.Plan {
	p := *x.plan
	p.Setup = maps.Clone(p.Setup)
	p.Setup["observers"] = x.observers(fmt.Sprint(!x.Run.NoGCTrace))
	return &p
}

// keepOldGCTrace finishes an experiment of such a release as it began, since
// runs with and without gctrace cannot be pooled.
func (x *experiment) keepOldGCTrace() {
	stored, err := abplan.Read(x.Dir)
	if err != nil || x.Run.NoGCTrace {
		return // Opening the folder reports any error that matters.
	}
	files, _ := caller.ReadDir(x.Dir) // The same.
	old := x.planWithDefaultGCTrace()
	if stored.Setup["observers"] == old.Setup["observers"] && len(stored.Stored(files)) > 0 {
		x.plan, x.Run.WithGCTrace = old, true
	}
}
