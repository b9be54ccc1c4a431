package result

import (
	"maps"
	"slices"

	"leadfoot/internal/text/quantity"
	"leadfoot/recording"
)

// An Experiment holds the figures of an A/B experiment. Its fields are those of
// the JSON report. Nil is not known.
type Experiment struct {
	Format  int              `json:"format"`
	Source  recording.Source `json:"source"`
	Rail    *string          `json:"rail"`
	Board   *string          `json:"board"`
	Command []string         `json:"command"`
	// Shared lists, as KEY=VALUE, the policy and the GC settings that held in
	// every arm which did not set its own.
	Shared []string `json:"shared,omitempty"`
	// Load is the load command of a service, and is empty for a batch job. A
	// service's energy, time and collections are those during the load.
	Load   string `json:"load,omitempty"`
	Rounds int    `json:"rounds"`
	Seed   uint64 `json:"seed"`
	// Live is nil unless the trials were blocks in a running process.
	Live *Live `json:"live,omitempty"`
	// Complete is set once every planned run has been made. Until then no arm
	// has a verdict but Inconclusive, unless AnyTime is set.
	Complete bool `json:"complete"`
	// AnyTime is set if the intervals hold after every round at once, so that the experiment could stop when it
	// knew enough. Until is how closely it was to know the change of an arm that has no verdict.
	AnyTime bool    `json:"any_time,omitempty"`
	Until   float64 `json:"until,omitempty"`
	// Basis is what each arm's EnergyChange and Verdict compare.
	Basis Basis `json:"basis"`
	// FigureUnits has the unit of each figure of the load.
	FigureUnits map[string]quantity.Unit `json:"figure_units,omitempty"`
	// IdlePowerW is the median idle power, with which the faster arm is padded.
	IdlePowerW *float64 `json:"idle_power_w"`

	// GCCost is nil unless some arms differ from the baseline only in how often they collect.
	GCCost *SweepCost `json:"gc_cost"`

	// Summary is the outcome in a sentence or two.
	Summary string `json:"summary"`
	// Best names the arm that saves most among those whose slowdown, at the top
	// of its interval, is within Budget. It is the baseline if none does.
	Best   string  `json:"best"`
	Budget float64 `json:"budget"`

	// Tuning is nil unless the experiment looked for the best setting. Its Choice is nil until it is complete, and
	// also if no setting is shown to keep to the limits.
	Tuning *Tuning `json:"tuning,omitempty"`
	Choice *Choice `json:"choice,omitempty"`

	// Bench and Benchmarks are nil unless the experiment measured Go benchmarks. Its Arms then have no figures.
	Bench      *Bench      `json:"bench,omitempty"`
	Benchmarks []Benchmark `json:"benchmarks,omitempty"`

	// Capping says whether capping during GC beat no cap and both controls. It is empty without controls.
	Capping string `json:"capping,omitempty"`
	Method  Method `json:"method"`
	// Dir is the folder that was read.
	Dir string `json:"-"`

	// Baseline names the arm that the others are compared with, unless they name another.
	Baseline string `json:"baseline"`
	// Programs is empty unless this is a suite. Arms then holds the geometric means of the programs' arms.
	Programs []Program `json:"programs,omitempty"`
	// Arms starts with the plan's baseline.
	Arms []Arm `json:"arms"`
	// Boards is empty unless several jobs shared the rounds.
	Boards []FarmBoard `json:"boards,omitempty"`
	// Trials lists the runs in the order in which they were made.
	Trials   []Trial             `json:"trials"`
	Warnings []recording.Warning `json:"warnings"`
}

// A SweepCost is what a run of the baseline would have saved had collection been free. It needs
// no model: it is the slope of energy against the number of cycles, times the baseline's cycles.
// Noise can put any of its figures below zero.
type SweepCost struct {
	// LowJ and HighJ are a 95% interval, from the rounds' noise and the arms' distance from the line.
	EnergyJ float64 `json:"energy_j"`
	LowJ    float64 `json:"low_j"`
	HighJ   float64 `json:"high_j"`
	// DelayS comes from the slope of time, and is zero for a service at a fixed load. DelayJ is
	// idle power over that time, and WorkJ is the rest. Both are nil if idle power is not known.
	WorkJ  *float64 `json:"work_j"`
	DelayS float64  `json:"delay_s"`
	DelayJ *float64 `json:"delay_j"`
	// Method is always [SweepMethod].
	Method string `json:"method"`
	// Share is of the baseline's energy.
	Share float64 `json:"share"`
	// PerCycleJ is the slope, and Cycles is the baseline's mean.
	PerCycleJ float64 `json:"per_cycle_j"`
	Cycles    float64 `json:"cycles"`
	// Arms names those that the line goes through, starting with the baseline.
	Arms []string `json:"arms"`
}

// Cost returns the figures that an estimate has too, and whether work and delay are known apart.
func (s *SweepCost) Cost() (c GCCost, hasParts bool) {
	c = GCCost{EnergyJ: s.EnergyJ, LowJ: s.LowJ, HighJ: s.HighJ, DelayS: s.DelayS, Method: s.Method}
	if s.WorkJ == nil {
		return c, false
	}
	c.WorkJ, c.DelayJ = *s.WorkJ, *s.DelayJ
	return c, true
}

// SweepMethod is the method of a [SweepCost].
const SweepMethod = "sweep"

// A Basis is the energy on which verdicts rest. It is always that of the whole
// work, and never that during collections alone.
type Basis string

// The bases.
const (
	// ToFinish is a batch job's energy from start to exit.
	ToFinish Basis = "finish"
	// OverEqualWindow is a service's energy over the same time at the same load.
	OverEqualWindow Basis = "equal_window"
	// PerOperation is for runs that did different amounts of work. Time is then
	// per operation too.
	PerOperation Basis = "operation"
)

// A Verdict says on which side of zero a change's whole interval lies.
type Verdict string

// The verdicts.
const (
	Saves        Verdict = "saves"
	Costs        Verdict = "costs"
	Inconclusive Verdict = "inconclusive"
)

// A Change is the geometric mean of the rounds' ratios, less one: -0.03 is 3%
// less. The intervals of one quantity hold for all arms at once with 95%
// confidence.
type Change struct {
	Estimate float64 `json:"estimate"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
}

// A Comparison sets one arm against another, round by round.
type Comparison struct {
	EnergyChange *Change `json:"energy_change"`
	TimeChange   *Change `json:"time_change"`
	// Verdict is empty for the baseline.
	Verdict Verdict `json:"verdict,omitempty"`
	// Pairs is the number of rounds in which both runs count.
	Pairs int `json:"pairs,omitempty"`
	// Withheld says why the verdict is Inconclusive whatever the interval.
	Withheld string `json:"withheld,omitempty"`
}

// An Arm is one way of running the work, with means over its runs that count.
type Arm struct {
	Name    string            `json:"name"`
	Policy  string            `json:"policy,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Command []string          `json:"command,omitempty"`
	// Governor is the kernel's governor, if the arm chose one.
	Governor string `json:"governor,omitempty"`
	// PolicyName is the kind of policy, such as "cap", and PolicyKHz its frequency
	// on the fastest domain that it governed. They are empty and nil without one.
	PolicyName string `json:"policy_name,omitempty"`
	PolicyKHz  *int   `json:"policy_khz"`
	// Control is "always", "random" or "baseline" for an arm that was added as a
	// control, and ControlOf names the capped arm that it goes with.
	Control   string `json:"control,omitempty"`
	ControlOf string `json:"control_of,omitempty"`

	// Runs is the number of runs that count, and LeftOut of those that do not.
	Runs    int `json:"runs"`
	LeftOut int `json:"left_out"`
	TrialFigures
	// Comparison is with the arm ComparedWith. Where that is not the experiment's Baseline,
	// VersusBaseline is the comparison with that.
	Comparison
	ComparedWith   string      `json:"compared_with,omitempty"`
	VersusBaseline *Comparison `json:"versus_baseline,omitempty"`
	// FigureChanges are those of the load's figures, by name.
	FigureChanges map[string]*Change `json:"figure_changes,omitempty"`
	// EnergyDelayChange is that of the product of energy and time.
	EnergyDelayChange *Change `json:"energy_delay_change"`
	// EnergyPerOperationChange is that of energy per operation.
	EnergyPerOperationChange *Change      `json:"energy_per_operation_change"`
	EqualWindow              *EqualWindow `json:"equal_window"`
	Sensitivity              *Sensitivity `json:"sensitivity"`
	// VersusAlways and VersusRandom compare a cap with its two controls: Saves
	// means that the cap used less energy than the control.
	VersusAlways *Comparison `json:"versus_always,omitempty"`
	VersusRandom *Comparison `json:"versus_random,omitempty"`
	// Prediction is for an arm with a policy and a verdict on a simulated board.
	Prediction *Prediction `json:"prediction,omitempty"`
	// Frontier is set if no other arm's estimates are better in both energy and
	// time.
	Frontier bool `json:"frontier"`

	// Utilisation is the curve of minimum mutator utilisation: medians over the
	// runs, by rising window.
	Utilisation []Utilisation `json:"utilisation"`
	// Frequencies is sorted by domain and then by frequency.
	Frequencies []FrequencyShare `json:"frequencies"`
}

// EqualWindow compares an arm with the baseline over the time that the slower
// of the two took, the faster being padded with idle: what an always-on board
// pays.
type EqualWindow struct {
	WindowS         float64 `json:"window_s"`
	EnergyJ         float64 `json:"energy_j"`
	BaselineEnergyJ float64 `json:"baseline_energy_j"`
	EnergyChange    Change  `json:"energy_change"`
	Verdict         Verdict `json:"verdict"`
}

// Sensitivity says what an arm's noise lets an experiment see.
type Sensitivity struct {
	// DetectableSaving is the smallest saving of energy that an experiment like this
	// one finds four times in five. The smallest cost is DetectableSaving/(1-DetectableSaving).
	DetectableSaving float64 `json:"detectable_saving"`
	// RoundsNeeded is how many rounds would do that for the saving SmallerSaving.
	SmallerSaving float64 `json:"smaller_saving"`
	RoundsNeeded  int     `json:"rounds_needed"`
}

// A Prediction tests a simulated verdict against the model's chief assumption,
// the share of its time that the collector waits on memory.
type Prediction struct {
	// Holds is set if the verdict is the same at both Ends of that share's range.
	Holds bool            `json:"holds"`
	Ends  []PredictionEnd `json:"ends"`
}

// A PredictionEnd is the same runs replayed at another waiting share.
type PredictionEnd struct {
	CollectorWait float64 `json:"collector_wait"`
	Comparison
}

// Utilisation is the least share of the processors that the collector left to
// the program in any window of a given length.
type Utilisation struct {
	WindowS float64 `json:"window_s"`
	// Pauses counts only the time for which the world was stopped. Marking also
	// counts mark workers and assists, spread evenly over each mark phase.
	Pauses  float64  `json:"pauses"`
	Marking *float64 `json:"marking"`
}

// A FrequencyShare is the share of an arm's time that a domain spent at one
// frequency.
type FrequencyShare struct {
	Domain int     `json:"domain"`
	KHz    int     `json:"khz"`
	Share  float64 `json:"share"`
}

// DetectableCost is the smallest cost of energy that an experiment like this one finds four times in five.
func (s *Sensitivity) DetectableCost() float64 { return s.DetectableSaving / (1 - s.DetectableSaving) }

// LeastSensitive returns the sensitivity of the noisiest arm, or nil if no arm has any noise.
func LeastSensitive(arms []Arm) (least *Sensitivity) {
	largest := 0.0
	for _, a := range arms {
		if s := a.Sensitivity; s != nil && s.DetectableSaving > largest {
			least, largest = s, s.DetectableSaving
		}
	}
	return least
}

// OverAllDomains merges the shares that are of one frequency, so that all add up to one.
func OverAllDomains(shares []FrequencyShare) (merged []FrequencyShare) {
	byKHz, total := map[int]float64{}, 0.0
	for _, f := range shares {
		byKHz[f.KHz], total = byKHz[f.KHz]+f.Share, total+f.Share
	}
	for _, kHz := range slices.Sorted(maps.Keys(byKHz)) {
		merged = append(merged, FrequencyShare{KHz: kHz, Share: byKHz[kHz] / total})
	}
	return merged
}
