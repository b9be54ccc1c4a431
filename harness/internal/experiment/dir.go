package experiment

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"leadfoot/internal/caller"
	"leadfoot/internal/plan"
)

// findFolder settles the folder, and takes over the ways of an earlier release that began the experiment there.
func (x *experiment) findFolder() {
	if !x.resumeWithoutUncapped() {
		x.chooseDir()
		x.keepOldGCTrace()
	}
}

// resumeWithoutUncapped finishes a grid as it began if a release began it that added no arms without a cap.
func (x *experiment) resumeWithoutUncapped() bool {
	if x.namedArms == nil || x.Fresh {
		return false
	}
	old, p := *x, *x.plan
	old.plan, p.Arms = &p, x.namedArms
	old.chooseDir()
	stored, err := plan.Read(old.Dir)
	if err != nil {
		return false
	}
	files, _ := caller.ReadDir(old.Dir) // Opening the folder reports any error that matters.
	isPaired := slices.ContainsFunc(stored.Arms, func(a plan.Arm) bool { return a.ComparedWith != "" })
	if isPaired || len(stored.Stored(files)) == 0 {
		return false
	}
	old.keepOldGCTrace()
	*x = old
	return true
}

// chooseDir names a folder after the plan, unless the user named one.
func (x *experiment) chooseDir() {
	if x.Dir != "" {
		return
	}
	// An earlier release named it after the plan with its credentials.
	for _, old := range []*plan.Plan{x.planWithDefaultGCTrace(), x.plan} {
		if x.Dir = dirOf(old); !x.Fresh && exists(x.Dir) && !x.isRepeated(x.Dir) {
			return
		}
	}
	name := dirOf(x.plan.Masked())
	x.Dir = name
	for n := 2; x.Fresh && exists(x.Dir) || x.isRepeated(x.Dir); n++ {
		x.Dir = fmt.Sprint(name, "-", n)
	}
}

func dirOf(p *plan.Plan) string {
	if p.Goal != nil {
		return "leadfoot-" + p.Goal.Command + "-" + p.Digest()
	}
	if p.Model {
		return "leadfoot-model-" + p.Digest()
	}
	return "leadfoot-ab-" + p.Digest()
}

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
