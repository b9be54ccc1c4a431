package result

import (
	"cmp"
	"path"
	"slices"
)

// ShareOf returns an energy as a share of the run's, or nil if either is not known.
func (r *Run) ShareOf(joules *float64) *float64 { return Quotient(joules, r.EnergyJ) }

// MeteredS is the time that the run's joules cover.
func (r *Run) MeteredS() float64 { return r.DurationS - r.Origin.UnmeteredS }

// LoggedS returns the time in which a cycle would have been seen.
func (r *Run) LoggedS() float64 { return r.DurationS - r.Origin.UnloggedS }

// IdleJ is what the board would have drawn in the same time with nothing to do. It is nil if not known.
func (r *Run) IdleJ() *float64 {
	switch {
	case r.IdlePowerW != nil:
		return new(*r.IdlePowerW * r.MeteredS())
	case r.GCCost != nil:
		return new(r.Origin.IdleW * r.MeteredS())
	}
	return nil
}

// IdleShare is the share of the run's energy that is idle power, or nil. Noise cannot take it past one.
func (r *Run) IdleShare() *float64 {
	if share := r.ShareOf(r.IdleJ()); share != nil {
		return new(min(1, *share))
	}
	return nil
}

// MeanCycleS is the mean length of the run's cycles, of which it needs one.
func (r *Run) MeanCycleS() float64 {
	s := r.Listed()
	return s.Seconds / float64(s.Count)
}

// MeanPowerW is nil if it is not known.
func (s Span) MeanPowerW() *float64 {
	if s.DurationS == nil {
		return nil
	}
	return Quotient(s.EnergyJ, new(*s.DurationS-s.UnmeteredS))
}

// AddScaled adds a multiple of another split.
func (s *Split) AddScaled(o *Split, times float64) {
	s.IdleJ, s.ApplicationJ = s.IdleJ+times*o.IdleJ, s.ApplicationJ+times*o.ApplicationJ
	s.SweepTerminationJ, s.MarkJ = s.SweepTerminationJ+times*o.SweepTerminationJ, s.MarkJ+times*o.MarkJ
	s.MarkTerminationJ, s.PauseJ = s.MarkTerminationJ+times*o.MarkTerminationJ, s.PauseJ+times*o.PauseJ
	s.OtherJ += times * o.OtherJ
}

// PerDay returns what an energy in so many seconds comes to in a day.
func PerDay(joules, seconds float64) float64 { return joules / seconds * 24 * 60 * 60 }

// ProcessID is the cycle's PID, or zero if that is not known.
func (c *Cycle) ProcessID() int {
	if c.PID == nil {
		return 0
	}
	return *c.PID
}

// Add adds a part of another cost. The bounds add up too, since what they allow for is common to both.
func (c *GCCost) Add(other *GCCost, part float64) {
	c.EnergyJ, c.LowJ, c.HighJ = c.EnergyJ+part*other.EnergyJ, c.LowJ+part*other.LowJ, c.HighJ+part*other.HighJ
	c.WorkJ, c.DelayS, c.DelayJ = c.WorkJ+part*other.WorkJ, c.DelayS+part*other.DelayS, c.DelayJ+part*other.DelayJ
}

// A ProcessGroup is the sum of one or more processes. Program is the name of their executable
// without its folder, and is empty for a group of several programs. PID is nil for several processes.
type ProcessGroup struct {
	Process
	Count int64
}

func (g *ProcessGroup) add(other ProcessGroup) {
	g.PID, g.Count, g.Cycles = nil, g.Count+other.Count, g.Cycles+other.Cycles
	if other.GCCost != nil {
		sum := *cmp.Or(g.GCCost, &GCCost{})
		sum.Add(other.GCCost, 1)
		g.GCCost = &sum
	}
}

// GroupProcesses returns at most the given number of groups, the costliest first. Each is one process
// if there is room for that. Otherwise each is one program, and the last may hold all the rest.
func GroupProcesses(processes []Process, most int) (groups []ProcessGroup) {
	ofProgram := map[string]int{}
	for _, p := range processes {
		if p.Program != "" {
			p.Program = path.Base(p.Program)
		}
		if i, seen := ofProgram[p.Program]; seen && len(processes) > most {
			groups[i].add(ProcessGroup{p, 1})
			continue
		}
		ofProgram[p.Program], groups = len(groups), append(groups, ProcessGroup{p, 1})
	}
	joules := func(g ProcessGroup) float64 { return cmp.Or(g.GCCost, &GCCost{}).EnergyJ }
	slices.SortStableFunc(groups, func(a, b ProcessGroup) int {
		return cmp.Or(cmp.Compare(joules(b), joules(a)), cmp.Compare(b.Cycles, a.Cycles))
	})
	for _, g := range groups[min(most, len(groups)):] {
		groups[most-1].add(g)
		groups[most-1].Program = ""
	}
	return groups[:min(most, len(groups))]
}
