package diff

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"leadfoot/analysis"
	"leadfoot/analysis/internal/measure"
	"leadfoot/analysis/internal/measure/stackprof"
	"leadfoot/internal/caller"
	"leadfoot/internal/plan"
	"leadfoot/recording"
)

const (
	// mostBlameRuns limits the runs of each side that are read.
	mostBlameRuns = 30
	mostBlamed    = 5
	leastBlame    = 0.05
	// blameTarget is high, because a rise of a few percent must be explained too.
	blameTarget = 0.99
)

// Blame names the functions behind each benchmark whose energy is shown to have risen. It compares the stacks that
// were sampled while the timer ran. It leaves any other kind of experiment as it is.
func Blame(e *analysis.Experiment) {
	for i := range e.Benchmarks {
		b := &e.Benchmarks[i]
		if !b.Rose() || b.NoBlame != "" {
			continue
		}
		err := caller.Do(func() (err error) {
			b.Blame, err = blame(e, b.Label)
			return err
		})
		if err != nil {
			b.NoBlame = err.Error()
		}
	}
}

func blame(e *analysis.Experiment, program string) ([]analysis.Blame, error) {
	before, errA := timedInput(e, program, plan.Baseline)
	after, errB := timedInput(e, program, plan.WorkingTree)
	if err := cmp.Or(errA, errB); err != nil {
		return nil, err
	}
	// A short run fits power poorly, so its joules by function are noisier than its CPU time.
	r, err := compareInputs(before, after, Options{Target: blameTarget, Sample: "cpu"})
	if err != nil {
		return nil, err
	}
	rises, sum := map[string]float64{}, 0.0
	for _, c := range r.Changes {
		if c.Delta > 0 {
			rises[culprit(c, after)] += c.Delta
			sum += c.Delta
		}
	}
	var ranked []analysis.Blame
	for function, rise := range rises {
		if rise >= leastBlame*sum {
			ranked = append(ranked, analysis.Blame{Function: function, Share: rise / sum})
		}
	}
	if ranked == nil {
		return nil, errors.New("no function's CPU time rose by more than its noise; the benchmark may wait longer")
	}
	slices.SortFunc(ranked, func(a, b analysis.Blame) int {
		return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(a.Function, b.Function))
	})
	return ranked[:min(len(ranked), mostBlamed)], nil
}

// culprit names a change. The differ names the outermost function whose whole tree grew alike, which may be the
// testing package's own. So this goes on down for as long as one callee has nearly all of the time. What the
// runtime or the kernel does for a function is blamed on that function.
func culprit(c Change, in *input) string {
	const nearlyAll = 0.8
	if stackprof.RoleOf(c.Path) != stackprof.Application {
		return "[garbage collector]"
	}
	path := slices.Clone(c.Path)
	for len(c.Path) == 0 || c.Callees {
		callee, share := heaviestCallee(in, path)
		if callee == "" || share < nearlyAll && !isOuterFrame(path) {
			break
		}
		path = append(path, callee)
	}
	for _, name := range slices.Backward(path) {
		isSystem := strings.HasPrefix(name, "runtime.") || strings.HasPrefix(name, "internal/runtime/") ||
			strings.HasPrefix(name, "[")
		if !isSystem {
			return name
		}
	}
	return "[runtime]"
}

// isOuterFrame reports whether a path has not yet reached the benchmark's own code.
func isOuterFrame(path []string) bool {
	return len(path) == 0 || strings.HasPrefix(path[len(path)-1], "testing.")
}

// heaviestCallee returns the function that a path calls for most of its samples, and that share.
func heaviestCallee(in *input, path []string) (callee string, share float64) {
	samples, all := map[string]int64{}, int64(0)
	for _, p := range in.profiles {
		run := pathsOf(p)
		for i, s := range run.Samples {
			isNamed := func(id int32, name string) bool { return run.Names[id] == name }
			if len(s.Stack) < len(path) || !slices.EqualFunc(s.Stack[:len(path)], path, isNamed) {
				continue
			}
			count := p.Sample[i].Value[0]
			if all += count; len(s.Stack) > len(path) {
				name := run.Names[s.Stack[len(path)]]
				if samples[name] += count; samples[name] > samples[callee] {
					callee = name
				}
			}
		}
	}
	return callee, float64(samples[callee]) / float64(max(all, 1))
}

func timedInput(e *analysis.Experiment, program, arm string) (*input, error) {
	in := &input{Side: Side{Name: arm, Source: &e.Source}}
	for _, t := range e.Trials {
		if t.Program != program || t.Arm != arm || t.LeftOutReason != "" || in.Runs == mostBlameRuns {
			continue
		}
		p, err := timedProfile(filepath.Join(e.Dir, t.File))
		if err != nil {
			return nil, err
		}
		in.profiles, in.Runs = append(in.profiles, p), in.Runs+1
	}
	return in, nil
}

func timedProfile(path string) (*profile.Profile, error) {
	f, err := recording.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // It is only read.
	a, err := measure.Open(f)
	if err != nil {
		return nil, err
	}
	stacks, err := a.TimedProfile()
	if err != nil || stacks == nil {
		return nil, cmp.Or(err, errors.New("a recording has no stacks"))
	}
	p := stackprof.NewPprof("")
	stacks.AddTo(p)
	return p, nil
}
