package result

// Within is the verdict on a benchmark whose energy is shown to rise by no more than is allowed. For a benchmark,
// [Costs] means that it is shown to rise by more than that. The others are for one that has nothing to compare with.
const (
	Within      Verdict = "within"
	Added       Verdict = "added"
	Removed     Verdict = "removed"
	NotCompared Verdict = "not_compared"
)

// A Bench is what an experiment on Go benchmarks asked, and its answer.
type Bench struct {
	// Against is the revision as the user named it, and Commit is its hash. Both are empty without one.
	Against string `json:"against,omitempty"`
	Commit  string `json:"commit,omitempty"`
	// MaxCost is the fraction by which a benchmark's energy may rise.
	MaxCost float64 `json:"max_cost"`
	// Verdict is Costs if any benchmark costs, or else Inconclusive if any is, or else Within or NotCompared.
	Verdict Verdict `json:"verdict"`
}

// A Benchmark is a Go benchmark or sub-benchmark. Its own figures are those of the working tree.
type Benchmark struct {
	Name    string `json:"name"`
	Package string `json:"package"`
	// Label is the Program of its trials.
	Label string `json:"-"`
	// Operations is the count in each run. Rounds counts those in which all of its runs count.
	Operations int `json:"operations"`
	Rounds     int `json:"rounds"`
	BenchmarkFigures
	// EnergyPerOperationCIJ is the interval of the geometric mean. It is nil where there is a baseline.
	EnergyPerOperationCIJ *Interval `json:"energy_per_operation_ci_j"`
	// Baseline is nil without a revision.
	Baseline     *BenchmarkFigures `json:"baseline"`
	EnergyChange *Change           `json:"energy_change"`
	TimeChange   *Change           `json:"time_change"`
	Verdict      Verdict           `json:"verdict"`
	// Withheld says why the verdict is Inconclusive whatever the interval.
	Withheld string `json:"withheld,omitempty"`
	// Blame ranks the functions behind a rise in energy. If there is a rise and no function, NoBlame says why.
	Blame   []Blame `json:"blame,omitempty"`
	NoBlame string  `json:"no_blame,omitempty"`
}

// BenchmarkFigures are means over one side's runs.
type BenchmarkFigures struct {
	EnergyPerOperationJ *float64 `json:"energy_per_operation_j"`
	// GCCostPerOperationJ is the part of that which a free collector would have saved.
	GCCostPerOperationJ *float64 `json:"gc_cost_per_operation_j"`
	TimePerOperationS   *float64 `json:"time_per_operation_s"`
}

// Blame is a function's part in a rise.
type Blame struct {
	Function string `json:"function"`
	// Share is of what all the changes that the differ found add, from 0 to 1.
	Share float64 `json:"share"`
}

// Rose reports whether the energy is shown to have risen, even if by less than is allowed.
func (b *Benchmark) Rose() bool {
	return b.Withheld == "" && b.EnergyChange != nil && b.EnergyChange.Low > 0
}

// PerOperationOf divides the figures of a trial or an arm by its operations.
func PerOperationOf(f *TrialFigures) BenchmarkFigures {
	each := BenchmarkFigures{EnergyPerOperationJ: f.EnergyPerOperationJ}
	if each.TimePerOperationS = Quotient(f.TimeS, f.Operations); f.GCCost != nil {
		each.GCCostPerOperationJ = Quotient(&f.GCCost.EnergyJ, f.Operations)
	}
	return each
}
