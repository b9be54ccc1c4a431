package plan

import (
	"errors"
	"fmt"
)

// BenchCommand is the command in the goal of a plan that measures Go benchmarks. WorkingTree names the arm that is
// compared with a revision, which is then the baseline. Without a revision, the baseline is the working tree.
const (
	BenchCommand = "bench"
	WorkingTree  = "working-tree"
)

// MostBenchmarks is how many benchmarks one plan can hold.
const MostBenchmarks = maxArms / 2

// Bench makes a plan a suite whose programs are Go benchmarks.
type Bench struct {
	// Against is the revision as the user named it, and Commit is its hash. Both are empty without one.
	Against string `json:"against,omitempty"`
	Commit  string `json:"commit,omitempty"`
	// Pattern chooses the benchmarks, as for "go test -bench".
	Pattern string `json:"pattern"`
	// TimedS is about how long the timer of one run should run.
	TimedS float64 `json:"timed_s"`
	// MaxCost is the fraction by which a benchmark's energy may rise.
	MaxCost float64 `json:"max_cost"`

	// The rest was found by running the builds, so it is no part of the plan's identity. Neither are the plan's
	// programs and arms, which are made from it.
	Found `json:"found,omitzero"`
}

// Found is what the first runs of the builds showed.
type Found struct {
	// Benchmarks has an entry for each of the plan's programs. Added and Removed are on one side only, and do not run.
	Benchmarks []Benchmark `json:"benchmarks"`
	Added      []Benchmark `json:"added,omitempty"`
	Removed    []Benchmark `json:"removed,omitempty"`
	// NoProfile, unless empty, says why stacks cannot be sampled.
	NoProfile string `json:"no_profile,omitempty"`
}

// A Benchmark is a Go benchmark or sub-benchmark that has no further sub-benchmarks.
type Benchmark struct {
	Package string `json:"package"`
	// Name is as the testing package has it, without the number of processors.
	Name string `json:"name"`
	// Operations is the count for each run, on both sides.
	Operations int `json:"operations,omitempty"`
}

// SetBenchmarks gives a plan that has a [Bench] its programs and arms.
func (p *Plan) SetBenchmarks(found Found) error {
	if n := len(found.Benchmarks); n > MostBenchmarks {
		return fmt.Errorf("%d benchmarks are too many; choose at most %d, with --bench or fewer packages",
			n, MostBenchmarks)
	}
	p.Bench.Found, p.Programs = found, nil
	for _, b := range found.Benchmarks {
		p.Programs = append(p.Programs, Program{Name: found.Label(b), Command: []string{b.Package, b.Name}})
	}
	arms := []Arm{{Name: Baseline}}
	if p.Bench.Against != "" {
		arms = append(arms, Arm{Name: WorkingTree})
	}
	return p.SetArms(arms)
}

// Label is the benchmark's name, after its package if another package has a benchmark of that name.
func (f Found) Label(b Benchmark) string {
	for _, list := range [][]Benchmark{f.Benchmarks, f.Added, f.Removed} {
		for _, other := range list {
			if other.Name == b.Name && other.Package != b.Package {
				return b.Package + "." + b.Name
			}
		}
	}
	return b.Name
}

// withoutFound returns the plan without what the first runs of its benchmarks showed.
func (p Plan) withoutFound() Plan {
	if p.Bench != nil {
		p.Bench, p.Programs, p.Arms = new(*p.Bench), nil, nil
		p.Bench.Found = Found{}
	}
	return p
}

func (p *Plan) checkBench() error {
	if p.Bench == nil {
		return nil
	}
	sides := 1
	if p.Bench.Against != "" {
		sides = 2
	}
	if n := len(p.Programs); n == 0 || len(p.Bench.Benchmarks) != n || len(p.Arms) != sides*n || p.Goal == nil {
		return errors.New("its benchmarks do not fit its programs and arms")
	}
	return nil
}
