package experiment

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/internal/plan"
)

// findBenchmarks runs each test binary briefly, since only a run shows its sub-benchmarks and their speed. That is
// also the warm-up.
func (x *experiment) findBenchmarks(ctx context.Context) (found plan.Found, err error) {
	b := x.Benchmarks
	sides := make([][]plan.Benchmark, len(b.sides()))
	for side, binaries := range b.sides() {
		for _, binary := range binaries {
			where := binary.Package + " in " + b.sideName(side)
			if x.Progress != nil {
				x.Progress(Progress{Dir: x.Dir, Arm: where})
			}
			listed, err := x.listBenchmarks(ctx, binary)
			if err != nil {
				return found, fmt.Errorf("%s: %w", where, err)
			}
			sides[side] = append(sides[side], listed...)
		}
	}
	switch found = pairBenchmarks(sides[0], sides[len(sides)-1]); {
	case len(found.Benchmarks)+len(found.Added)+len(found.Removed) == 0:
		return found, fmt.Errorf("no benchmark that matches --bench %s ran; "+
			"\"go test -run '^$' -bench . -benchtime 1x\" lists those that do run", b.Pattern)
	case len(found.Benchmarks) == 0:
		return found, fmt.Errorf("%w%s%s", ErrNoCommonBenchmark,
			onlyIn(b.sideName(1), found, found.Added), onlyIn(b.sideName(0), found, found.Removed))
	case b.Against != "":
		if err := x.tryProfile(ctx); err != nil {
			found.NoProfile = withoutCredentials(err).Error()
		}
	}
	return found, nil
}

func onlyIn(side string, found plan.Found, list []plan.Benchmark) string {
	var lines strings.Builder
	for _, b := range list {
		fmt.Fprintf(&lines, "\n%s is only in %s", found.Label(b), side)
	}
	return lines.String()
}

// listBenchmarks goes by the quicker of two runs. In one, a stall or a slow first call could pass for the
// benchmark's speed.
func (x *experiment) listBenchmarks(ctx context.Context, binary TestBinary) (list []plan.Benchmark, err error) {
	b := x.Benchmarks
	brief := time.Duration(b.TimedS * float64(time.Second) / 10)
	result, _, err := x.askUntilUnsuspended(ctx, trial.Request{
		Command: append(binary.command(b.Pattern, brief.String()), "-test.count=2"),
		GoTest:  &trial.GoTest{Dir: binary.Dir},
		Prepare: x.Prepare, Cleanup: x.Cleanup, Timeout: x.Timeout,
	})
	if ctx.Err() != nil {
		return nil, errors.New("interrupted")
	}
	for _, t := range result.Timings {
		next := plan.Benchmark{Package: binary.Package, Name: t.Name, Operations: operationsFor(t, b.TimedS)}
		if i := indexOfBenchmark(list, next); i >= 0 {
			list[i].Operations = max(list[i].Operations, next.Operations)
		} else {
			list = append(list, next)
		}
	}
	return list, err
}

// operationsFor returns the count with which a benchmark's timer runs for timedS. It is less if the timer is
// stopped for so much of the time that a run would be long.
func operationsFor(t trial.Timing, timedS float64) int {
	const mostOperations, mostElapsedPerTimed = 1e9, 4
	tookS := max(t.Timed(), t.Elapsed()/mostElapsedPerTimed).Seconds()
	return int(min(math.Ceil(float64(t.Operations)*timedS/tookS), mostOperations))
}

// pairBenchmarks gives both sides the count of the slower one.
func pairBenchmarks(revision, working []plan.Benchmark) (found plan.Found) {
	for _, b := range working {
		if i := indexOfBenchmark(revision, b); i >= 0 {
			b.Operations = min(b.Operations, revision[i].Operations)
			found.Benchmarks = append(found.Benchmarks, b)
		} else {
			found.Added = append(found.Added, plan.Benchmark{Package: b.Package, Name: b.Name})
		}
	}
	for _, b := range revision {
		if indexOfBenchmark(working, b) < 0 {
			found.Removed = append(found.Removed, plan.Benchmark{Package: b.Package, Name: b.Name})
		}
	}
	return found
}

func indexOfBenchmark(list []plan.Benchmark, b plan.Benchmark) int {
	return slices.IndexFunc(list, func(other plan.Benchmark) bool {
		return other.Package == b.Package && other.Name == b.Name
	})
}

// tryProfile says why stacks cannot be sampled, as without root on some systems. The verdicts do not need them.
func (x *experiment) tryProfile(ctx context.Context) (err error) {
	probe, binary := *x, x.Benchmarks.Working[0]
	if probe.runner, err = x.profilingRunner(); err != nil {
		return err
	}
	_, _, err = probe.ask(ctx, trial.Request{
		Command: binary.command("^$", "1x"), GoTest: &trial.GoTest{Dir: binary.Dir},
		Prepare: x.Prepare, Cleanup: x.Cleanup, Timeout: x.Timeout,
	})
	return err
}
