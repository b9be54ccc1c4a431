package result

import (
	"fmt"

	"leadfoot/internal/plan"
)

// A Choice is the setting that a tuning proposes. It is the baseline, with no change, if nothing better was shown.
type Choice struct {
	Name string `json:"name"`
	// Env holds the variables to set. Policy is "stock" for none.
	Env    map[string]string `json:"env"`
	Policy string            `json:"policy"`
	// EnergyChange is from the rounds that were made after the setting was chosen.
	EnergyChange Change `json:"energy_change"`
	// Battery is nil unless the size of a battery was given.
	Battery *Battery `json:"battery,omitempty"`
}

// Battery says how long a charge lasts while the board does the same work in each hour.
type Battery struct {
	CapacityWh float64 `json:"capacity_wh"`
	BaselineH  float64 `json:"baseline_h"`
	// LowH and HighH are the interval of GainedH.
	GainedH float64 `json:"gained_h"`
	LowH    float64 `json:"low_h"`
	HighH   float64 `json:"high_h"`
}

// A Tuning holds what a [Choice] rests on.
type Tuning struct {
	// Runtime is as in a [Run], and Settings are those in force in the baseline's first run that counts.
	Runtime  string            `json:"runtime,omitempty"`
	Settings map[string]string `json:"settings,omitempty"`
	// Program is the file of the process that collected most in that run. A wrapper may have started it.
	Program string `json:"program,omitempty"`
	// Candidate names the best arm of the search, and is empty until there is one. Rounds is the number of fresh
	// rounds in which it ran beside the baseline. No other arm has a comparison.
	Candidate string `json:"candidate,omitempty"`
	Rounds    int    `json:"rounds"`
	// Rejected says why the candidate cannot be chosen, whatever its energy and however many rounds follow.
	Rejected string  `json:"rejected,omitempty"`
	Limits   []Limit `json:"limits"`
	// Problem says why no setting can be judged.
	Problem string `json:"problem,omitempty"`
}

// A Limit is one of the plan's, with how the baseline and the candidate kept to it. Those are nil without runs.
type Limit struct {
	plan.Limit
	Baseline  *Keeping `json:"baseline"`
	Candidate *Keeping `json:"candidate"`
}

// Keeping says how an arm's runs kept to a limit.
type Keeping struct {
	State State   `json:"state"`
	Mean  float64 `json:"mean"`
	// Bound is what one more run would keep to with a chance of 95%. For a slowdown it is the top of the interval.
	// It is nil for too few runs.
	Bound *float64 `json:"bound"`
	// Beyond is how many of the Runs broke the limit.
	Runs   int `json:"runs"`
	Beyond int `json:"beyond"`
}

// A State says whether an arm can be relied on to keep to a limit.
type State string

// A limit is Kept if the bound and nine runs in ten keep to it. It is Broken if most runs do not. For memory one run
// is enough, since a program that needs too much is killed.
const (
	Kept   State = "kept"
	Unsure State = "unsure"
	Broken State = "broken"
)

// Of returns the figure of a run that the limit is on, or nil. For a slowdown that is the time of the work.
func (l *Limit) Of(f *TrialFigures, basis Basis) *float64 {
	switch {
	case l.Name == plan.MemoryLimit:
		return f.PeakMemoryBytes
	case l.IsSlowdown() && basis == PerOperation:
		return Quotient(f.TimeS, f.Operations)
	case l.Name == plan.TimeLimit:
		return f.TimeS
	}
	return f.LoadFigure(l.Name)
}

// Words names the limit, as in "memory at most 120 MiB".
func (l *Limit) Words() string {
	name, side := l.Name, " at most "
	if l.IsSlowdown() {
		name = "slowdown"
	}
	if l.AtLeast {
		side = " at least "
	}
	return name + side + InUnit(l.Value, l.Unit)
}

// BrokenByBaseline returns a limit that the baseline breaks, or nil.
func (t *Tuning) BrokenByBaseline() *Limit {
	for i, l := range t.Limits {
		if l.Baseline != nil && l.Baseline.State == Broken {
			return &t.Limits[i]
		}
	}
	return nil
}

// BaselineSentence says that the baseline breaks the limit.
func (l *Limit) BaselineSentence() string {
	k := l.Baseline
	mean := InUnit(k.Mean, l.Unit)
	if k.Beyond < k.Runs {
		mean += " on average, and some runs are beyond it"
	}
	return "As it is, the program breaks the limit of " + l.Words() + ": it has " + mean + "."
}

// UnsureSentence says that the baseline is too near the limit to be relied on.
func (l *Limit) UnsureSentence() string {
	k := l.Baseline
	why := fmt.Sprintf("%d of its %d runs broke it", k.Beyond, k.Runs)
	if k.Beyond == 0 && k.Bound != nil {
		why = "one more run may have " + InUnit(*k.Bound, l.Unit)
	}
	return "As it is, the program is not shown to keep to the limit of " + l.Words() + ": " + why + "."
}

// IsCramped reports whether the heap's goal was so near the live heap that the collector could hardly rest.
func (f *TrialFigures) IsCramped() bool {
	const leastGoal = 1.15
	return f.LiveHeapBytes != nil && f.HeapGoalBytes != nil && *f.HeapGoalBytes < leastGoal**f.LiveHeapBytes
}

// BasisEnergy returns the energy of a run, or of an arm, in a form that can be set beside any other of the
// experiment. Over an equal window, that is the energy in the baseline's mean time.
func (e *Experiment) BasisEnergy(f *TrialFigures) *float64 {
	window := e.Arms[0].TimeS
	switch {
	case e.Basis == PerOperation:
		return f.EnergyPerOperationJ
	case e.Basis == OverEqualWindow && e.IdlePowerW != nil && f.EnergyJ != nil && window != nil:
		return new(*f.EnergyJ + *e.IdlePowerW*(*window-*f.TimeS))
	}
	return f.EnergyJ
}
