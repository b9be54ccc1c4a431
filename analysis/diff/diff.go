// Package diff says in which code two profiles differ, and how few changes
// explain it. The method follows Perfdiff (Zhuang and others, CGO 2008);
// docs/verdicts.md gives the method.
package diff

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"leadfoot/analysis/diff/internal/cct"
	"leadfoot/analysis/internal/measure/stackprof"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// DefaultTarget is the overlap that the list of changes aims for.
const DefaultTarget = 0.9

// Options adjusts a comparison. The zero value is the usual one.
type Options struct {
	// Target is an overlap up to 1, or zero for [DefaultTarget].
	Target float64
	// Sample names the sample type to compare. Without it that is energy where
	// both sides have it, and otherwise the profiles' own default.
	Sample string
}

// A Report says how B differs from A. Its fields are those of the JSON report.
// Weights are in Units, and are means where a side has several runs.
type Report struct {
	Format int    `json:"format"`
	A      Side   `json:"a"`
	B      Side   `json:"b"`
	Sample string `json:"sample"`
	// Units is "joules", "seconds", or as the profiles name it.
	Units string  `json:"units"`
	Delta float64 `json:"delta"`

	// Overlap sums, over all paths of calls, the smaller of the two sides'
	// shares. It is 1 for sides that differ only by a common factor.
	Overlap float64 `json:"overlap"`
	// ChanceOverlap is about what sampling would leave of it if nothing differed.
	ChanceOverlap float64 `json:"chance_overlap"`
	Target        float64 `json:"target"`
	// Changes is ranked, and holds nothing that is within noise. It ends where
	// the shares and the weights themselves both overlap by Target. Reached says
	// whether the shares get there.
	Changes []Change `json:"changes"`
	Reached bool     `json:"reached"`
	// Weights and Shape each list one sort of change, beyond the target too.
	Weights View `json:"weights"`
	Shape   View `json:"shape"`

	// Roles is empty for profiles without the Go collector in them.
	Roles    []Role              `json:"roles"`
	Warnings []recording.Warning `json:"warnings"`

	result *cct.Result
	// partial names the recordings that hold only a part of their run.
	partial []string
}

// A Side is one of the two things compared.
type Side struct {
	Name string `json:"name"`
	// Source and Rail are nil for a profile that Leadfoot did not make.
	Source *recording.Source `json:"source"`
	Rail   *string           `json:"rail"`
	Runs   int               `json:"runs"`
	Total  float64           `json:"total"`
}

// A View looks at weights alone, or at shape alone.
type View struct {
	// Overlap is, for weights, that of the part of the tree that both sides have
	// once its shape is matched. For shape it is the fraction of nodes that both
	// have, among those too heavy to be missed by chance.
	Overlap float64  `json:"overlap"`
	Changes []Change `json:"changes"`
}

// A Change is one step from A towards B.
type Change struct {
	// Kind is "weight", "insert", "delete" or "rename".
	Kind string `json:"kind"`
	// Path has function names from the root, in the heaviest of the change's
	// Contexts. It is empty for a change of everything at once.
	Path     []string `json:"path"`
	Contexts int      `json:"contexts"`
	// Was is a renamed function's name in A.
	Was string `json:"was,omitempty"`
	// Callees says whether Delta covers what the function calls.
	Callees bool `json:"callees"`
	// Role is that of Path. If the collector and the kernel hold nearly all of
	// Delta, it is the role with most of it.
	Role string `json:"role"`
	// A and B are the weights concerned, once earlier changes are made. Delta is
	// what the change adds to the total: nothing for a rename, and its own cost
	// for a wrapper.
	A     float64 `json:"a"`
	B     float64 `json:"b"`
	Delta float64 `json:"delta"`
	// Moved is the weight that a rename or a wrapper had kept apart.
	Moved float64 `json:"moved,omitempty"`
	// Overlap is that of the two sides with this change and all that rank above
	// it made.
	Overlap float64 `json:"overlap"`
}

// A Role is the weight of the application, or of one part of the collector.
// Its energy is nil on a side with a run whose collector_j is not known.
type Role struct {
	Name  string   `json:"name"`
	A     *float64 `json:"a"`
	B     *float64 `json:"b"`
	Delta *float64 `json:"delta"`
}

// Compare compares two inputs. Each is a recording made with a profile, a pprof
// file, a folder of such files that are runs of one program, or an arm of an
// experiment, written DIR:ARM.
func Compare(a, b string, o Options) (*Report, error) {
	if o.Target = cmp.Or(o.Target, DefaultTarget); !(o.Target > 0 && o.Target <= 1) {
		return nil, fmt.Errorf("the target overlap %v is not between 0 and 1", o.Target)
	}
	inA, errA := open(a)
	inB, errB := open(b)
	if errA != nil && a == b {
		return nil, errA
	}
	if err := errors.Join(errA, errB); err != nil {
		return nil, err
	}
	return compareInputs(inA, inB, o)
}

func compareInputs(inA, inB *input, o Options) (*Report, error) {
	r := &Report{Format: 1, Target: o.Target, Warnings: []recording.Warning{}}
	r.A, r.B, r.partial = inA.Side, inB.Side, slices.Compact(slices.Concat(inA.partial, inB.partial))
	r.Warnings = append(append(r.Warnings, inA.warnings...), inB.warnings...)
	if err := r.checkSources(); err != nil {
		return nil, err
	}
	sample, err := commonSample(inA, inB, o.Sample)
	if err != nil {
		return nil, err
	}
	if o.Sample == "" && sample.Type != stackprof.EnergyType && r.A.Source != nil && r.B.Source != nil {
		r.warn(warning.EnergyUnknown, "not every run's energy is known, so CPU time is compared; "+
			"\"leadfoot report\" says why")
	}
	runsA, errA := inA.runs(sample)
	runsB, errB := inB.runs(sample)
	if err := errors.Join(errA, errB); err != nil {
		return nil, err
	}
	r.Sample = sample.Type
	r.Units, _ = baseUnit(sample.Unit)
	r.fill(cct.Compare(runsA, runsB, cct.Options{Target: r.Target, Erratic: erratic}))
	energy := sample.Type == stackprof.EnergyType
	r.addRoles(runsA, runsB, energy && inA.undivided, energy && inB.undivided)
	return r, nil
}

// erratic returns the role of a path in the collector, whose work falls to
// workers or to assists as the threads happen to be scheduled, or in the kernel,
// with its page faults and I/O.
func erratic(path []string) string {
	role := stackprof.RoleOf(path)
	if role != stackprof.Application || len(path) > 0 && path[len(path)-1] == "[kernel]" {
		return string(role)
	}
	return ""
}

func (r *Report) warn(code warning.Code, message string) {
	r.Warnings = append(r.Warnings, code.With(message))
}

func (r *Report) checkSources() error {
	if r.A.Source == nil || r.B.Source == nil {
		return nil
	}
	if a, b := *r.A.Source, *r.B.Source; a != b && a != recording.NoSource && b != recording.NoSource {
		return fmt.Errorf("%s is %s and %s is %s, "+
			"so the diff would show only how the simulator differs from the board; make both runs the same way",
			r.A.Name, a, r.B.Name, b)
	}
	if r.A.Rail != nil && r.B.Rail != nil && *r.A.Rail != *r.B.Rail {
		r.warn(warning.RailsDiffer, fmt.Sprintf("A's energy is that of %s, and B's that of %s", *r.A.Rail, *r.B.Rail))
	}
	return nil
}

func (r *Report) fill(result *cct.Result) {
	r.result, r.Overlap, r.ChanceOverlap, r.Reached = result, result.Overlap, result.ChanceOverlap, result.Reached
	r.A.Total, r.B.Total, r.Delta = result.A, result.B, result.B-result.A
	r.Changes = []Change{}
	r.Weights, r.Shape = View{result.WeightOverlap, []Change{}}, View{result.ShapeOverlap, []Change{}}
	for i, c := range result.Changes {
		change := Change{
			Kind: string(c.Kind), Path: c.Path, Contexts: c.Contexts, Was: c.Was, Callees: c.Callees,
			Role: cmp.Or(c.Erratic, string(stackprof.Application)), A: c.A, B: c.B, Delta: c.Delta, Moved: c.Moved,
			Overlap: c.Overlap,
		}
		if i < result.Needed {
			r.Changes = append(r.Changes, change)
		}
		view := &r.Shape
		if c.Kind == cct.Weight {
			view = &r.Weights
		}
		view.Changes = append(view.Changes, change)
	}
}
