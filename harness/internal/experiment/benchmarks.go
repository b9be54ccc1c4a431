package experiment

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/internal/caller"
	"leadfoot/internal/plan"
)

// Benchmarks makes an experiment a suite of Go benchmarks, in which each run measures one benchmark's timer.
type Benchmarks struct {
	// Bench says what is asked. Its Found is left empty.
	plan.Bench
	// Working has the test binaries of the working tree, and Revision those of the revision, if there is one.
	Working, Revision []TestBinary
	// Parent is the folder in which the experiment's own is made, unless that has been named.
	Parent string
}

// A TestBinary is a package's tests, built so that they know [trial.TimingsVariable].
type TestBinary struct {
	// Path and the package's Dir are absolute.
	Package, Path, Dir string
}

// ErrNoCommonBenchmark is for two sides that both ran, and cannot be compared.
var ErrNoCommonBenchmark = errors.New("no benchmark is on both sides, so nothing can be compared")

// sides returns the binaries of each arm.
func (b *Benchmarks) sides() [][]TestBinary {
	if b.Against == "" {
		return [][]TestBinary{b.Working}
	}
	return [][]TestBinary{b.Revision, b.Working}
}

func (b *Benchmarks) sideName(side int) string {
	if side == 0 && b.Against != "" {
		return b.Against
	}
	return "the working tree"
}

// runBenchmarks is [Run] for an experiment that has Benchmarks, and at least one binary.
func runBenchmarks(ctx context.Context, e Experiment) (dir string, err error) {
	b, growth := e.Benchmarks, *e.Growth
	// The plan begins as that of one program without arms, because only a run can tell which benchmarks there are.
	e.Run.Command, e.Run.Stdin = []string{slices.Concat(b.sides()...)[0].Path}, nil
	e.Growth, growth.Goal = &growth, plan.Goal{Command: plan.BenchCommand}
	x, err := newExperiment(e)
	if err != nil {
		return "", err
	}
	p := x.plan
	p.Command, p.Bench, p.Goal.AnyTime = nil, new(b.Bench), b.Against != ""
	maps.DeleteFunc(p.Setup, func(key, _ string) bool { return strings.HasPrefix(key, plan.ProgramPrefix) })
	for side, binaries := range b.sides() {
		for _, binary := range binaries {
			p.Setup[plan.ProgramPrefix+binary.Package+" of "+b.sideName(side)] = trial.FileDigest(binary.Path)
		}
	}
	x.chooseBenchDir()
	found, err := x.benchmarksOfFolder(ctx)
	if err == nil {
		err = p.SetBenchmarks(found)
	}
	if err == nil && b.Against != "" && found.NoProfile == "" {
		x.runner, err = x.profilingRunner()
	}
	if err != nil {
		return "", err
	}
	return x.run(ctx)
}

// chooseBenchDir resumes an unfinished experiment of the same plan, and never answers from a finished one.
func (x *experiment) chooseBenchDir() {
	if x.Dir != "" {
		return
	}
	name := filepath.Join(x.Benchmarks.Parent, dirOf(x.plan.Masked()))
	x.Dir = name
	for n := 2; ; n++ {
		if stored, err := plan.Read(x.Dir); err != nil || stored.MayGrow() {
			return
		}
		x.Dir = fmt.Sprint(name, "-", n)
	}
}

// benchmarksOfFolder keeps the counts of operations with which the folder's runs were made. Opening the folder
// then checks that they are runs of the same builds.
func (x *experiment) benchmarksOfFolder(ctx context.Context) (plan.Found, error) {
	files, _ := caller.ReadDir(x.Dir) // Opening the folder reports any error that matters.
	if stored, err := plan.Read(x.Dir); err == nil && stored.Bench != nil && len(stored.Stored(files)) > 0 {
		return stored.Bench.Found, nil
	}
	return x.findBenchmarks(ctx)
}

// profilingRunner samples stacks, from which a cost is blamed on functions.
func (x *experiment) profilingRunner() (trial.Runner, error) {
	o := x.Run
	o.Profile = true
	return x.newRunner(o)
}

// aimAtBenchmark makes a request run the benchmark of one of the plan's arms.
func (x *experiment) aimAtBenchmark(q *trial.Request, arm int) {
	sides := x.Benchmarks.sides()
	b := x.plan.Bench.Benchmarks[arm/len(sides)]
	levels := strings.Split(b.Name, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	for _, binary := range sides[arm%len(sides)] {
		if binary.Package == b.Package {
			q.Command = binary.command(strings.Join(levels, "/"), fmt.Sprint(b.Operations, "x"))
			q.GoTest = &trial.GoTest{Dir: binary.Dir, Benchmark: b.Name}
		}
	}
}

func (b TestBinary) command(pattern, benchtime string) []string {
	return []string{b.Path, "-test.run=^$", "-test.bench=" + pattern, "-test.benchtime=" + benchtime}
}

// checkBenchmarkRun makes a benchmark that fails an error, since no verdict on the others makes up for it.
func checkBenchmarkRun(q trial.Request, result trial.Result, failure error) error {
	if failure == nil && q.GoTest.Benchmark != "" && result.Operations == 0 {
		failure = errors.New("it did not run, or its name is not the same in every run")
	}
	if failure == nil {
		return nil
	}
	return fmt.Errorf("a benchmark failed: %w; mend it, or leave it out with --bench\n%s", failure,
		failureLines(result.Printed))
}

// failureLines begins at the first failure, which the lines of later benchmarks or a long stack would push out.
func failureLines(printed []byte) string {
	const mostLines = 20
	text := string(printed)
	if at := regexp.MustCompile(`--- FAIL: |\bpanic: `).FindStringIndex(text); at != nil {
		lines := strings.SplitN(text[at[0]:], "\n", mostLines+1)
		text = fmt.Sprintf("%.2000s", strings.Join(lines[:min(len(lines), mostLines)], "\n"))
	}
	return trial.Tail([]byte(text))
}
