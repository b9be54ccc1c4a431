package result

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// An Advice is the one thing to try next, as the evidence of a run suggests.
type Advice struct {
	Kind AdviceKind
	// Cycles counts the cycles that were forced, or that the memory limit started.
	Cycles int64
	// GOGC and GOMEMLIMIT are the settings to try. A limit that the run had is kept. Otherwise it
	// is empty if the heap's size is not known.
	GOGC       int64
	GOMEMLIMIT string
	// Sentence is the whole advice, from a runtime that words its own.
	Sentence string
}

// An AdviceKind says which evidence decided.
type AdviceKind int

// The kinds of advice. The first that fits is given.
const (
	// MostlyIdle is for a negligible cost, in a run that drew little more than idle power.
	MostlyIdle AdviceKind = iota
	// Negligible is for any other negligible cost.
	Negligible
	// StopForcing is for a run in which the program itself started most cycles.
	StopForcing
	// RaiseLimit is for a run in which the memory limit started most cycles.
	RaiseLimit
	// RaiseGOGC is for a run that can trade memory for fewer cycles.
	RaiseGOGC
	// AllocateLess is for a run whose GOGC or heap is already large.
	AllocateLess
	// OfRuntime takes the place of the four before it, for a runtime that has other settings than Go's.
	OfRuntime
)

const (
	// A cost is not worth tuning if it and its upper bound are below these shares of a run's energy.
	negligibleShare, negligibleHighShare = 0.01, 0.02
	// mostlyIdleShare is the share of idle power above which it is nearly all of a run's energy.
	mostlyIdleShare = 0.9
	// suggestedRise multiplies GOGC. It removes about three quarters of the cycles.
	suggestedRise = 4
	// largeGOGC and largeHeapMiB are where a further rise saves little, or may not fit a board.
	largeGOGC, largeHeapMiB = 400, 512
	// leastGoalMiB is Go's smallest heap goal at GOGC=100.
	leastGoalMiB = 4
)

// Advise chooses what to try next.
func Advise(r *Run) Advice {
	negligible := r.GCCost != nil && r.GCCost.isNegligibleIn(*r.EnergyJ)
	var sentence string
	if advise := r.Origin.Runtime().Advise; advise != nil {
		sentence = advise(r.evidence(negligible))
	}
	switch idle := r.IdleShare(); {
	case negligible && idle != nil && *idle >= mostlyIdleShare:
		return Advice{Kind: MostlyIdle}
	case negligible:
		return Advice{Kind: Negligible, Sentence: sentence}
	case sentence != "":
		return Advice{Kind: OfRuntime, Sentence: sentence}
	}
	cycles, percent := r.Listed(), r.gcPercent()
	if 2*cycles.Forced > cycles.Count {
		return Advice{Kind: StopForcing, Cycles: cycles.Forced}
	}
	if 2*cycles.Limited > cycles.Count {
		return Advice{Kind: RaiseLimit, Cycles: cycles.Limited}
	}
	if percent >= largeGOGC {
		return Advice{Kind: AllocateLess}
	}
	a := Advice{Kind: RaiseGOGC, GOGC: max(100, suggestedRise*int64(percent)), GOMEMLIMIT: r.memoryLimit()}
	if live := float64(cycles.LargestLiveBytes) / Megabyte; cycles.WithHeap > 0 {
		growth := float64(a.GOGC) / 100
		goal := max(live*(1+growth), leastGoalMiB*growth)
		if goal > largeHeapMiB {
			return Advice{Kind: AllocateLess}
		}
		// The limit also covers stacks and the runtime's own memory, and should seldom be reached.
		const room, step = 1.25, 32
		a.GOMEMLIMIT = cmp.Or(a.GOMEMLIMIT, fmt.Sprintf("%.0fMiB", step*(math.Ceil(room*goal/step)+1)))
	}
	return a
}

func (c *GCCost) isNegligibleIn(joules float64) bool {
	return c.EnergyJ < negligibleShare*joules && c.HighJ < negligibleHighShare*joules
}

// setting returns a variable's value in force, or else the one that was asked for.
func (r *Run) setting(variable string) string {
	if value := r.GCSettingsInForce[variable]; value != "" {
		return value
	}
	return r.GCSettings[variable]
}

// memoryLimit is GOMEMLIMIT, and is empty without a limit.
func (r *Run) memoryLimit() string { return strings.TrimPrefix(r.setting("GOMEMLIMIT"), "off") }

// gcPercent is GOGC, and is infinite for "off".
func (r *Run) gcPercent() float64 {
	percent, err := strconv.Atoi(r.setting("GOGC"))
	switch {
	case r.setting("GOGC") == "off" || percent < 0:
		return math.Inf(1)
	case err != nil:
		return 100
	}
	return float64(percent)
}

// A limitTest finds the cycles whose goal was plainly below what GOGC alone would have set.
type limitTest struct {
	limited bool
	percent float64
	// liveBefore is by process.
	liveBefore map[int]int64
}

func (r *Run) newLimitTest() *limitTest {
	return &limitTest{r.memoryLimit() != "", r.gcPercent(), map[int]int64{}}
}

// started takes the next cycle, and reports whether the memory limit started it.
func (t *limitTest) started(c *Cycle) bool {
	switch {
	case !t.limited:
		return false
	case math.IsInf(t.percent, 1):
		return c.Forced == nil || !*c.Forced
	case c.Heap == nil || c.Heap.GoalBytes == nil:
		return false
	}
	const plainlyBelow = 0.9
	unlimited := float64(t.liveBefore[c.ProcessID()]) * (1 + t.percent/100)
	t.liveBefore[c.ProcessID()] = c.Heap.LiveBytes
	return float64(*c.Heap.GoalBytes) < plainlyBelow*unlimited
}
