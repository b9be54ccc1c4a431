// Package stackprof turns a recording's stack samples into a profile: CPU time
// and joules by stack, by role and by phase of the collector.
package stackprof

import (
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/analysis/internal/measure/powerfit"
	"leadfoot/recording"
)

// A Profile holds a run's samples, summed where they are alike.
type Profile struct {
	recording.Profiling
	// Charged says whether entries have joules.
	Charged bool
	Entries []Entry
	// Samples counts them all. Repaired counts those that the kernel cut at a
	// change of stack, and Deep those cut at its limit of depth.
	Samples, Repaired, Deep int64

	locations
}

// An Entry is the sum of the samples with one stack in one phase.
type Entry struct {
	// Stack has IDs of locations, innermost first.
	Stack []uint32
	Role  Role
	// Phase is "sweep_termination", "mark", "mark_termination" or "between".
	Phase   string
	Samples int64
	CPU     time.Duration
	// Joules is energy above idle.
	Joules float64
}

// A Loader reads a profile, one part of the run at a time.
type Loader struct{ adder sampleAdder }

// NewLoader returns nil for a recording without a profile.
func NewLoader(f *recording.File) (*Loader, error) {
	how, ok, err := recording.Last[recording.Profiling](f)
	if err != nil || !ok {
		return nil, err
	}
	p := &Profile{Profiling: how}
	if p.locations, err = loadLocations(f); err != nil {
		return nil, err
	}
	return &Loader{sampleAdder{Profile: p, repairer: newRepairer(p), index: map[string]int{}}}, nil
}

// Profile returns what has been added.
func (l *Loader) Profile() *Profile { return l.adder.Profile }

// Add takes the part's own samples from start to end. It charges them if there is a model for the part.
func (l *Loader) Add(run *observed.Run, model *powerfit.Model, start, end recording.Time) (err error) {
	s := &l.adder
	s.model, s.Charged = model, model != nil
	if len(run.Processes) > 0 {
		s.cycles = run.CyclesOf(run.Processes[0].PID) // Only the first process is profiled.
	}
	if model != nil {
		s.threadPower = model.ThreadPower()
		defer func() { err = errors.Join(err, s.threadPower.Close()) }()
	}
	if run.Exit == nil {
		end = min(end, run.End)
	}
	for batch, err := range recording.Events[recording.StackSamples](run.File) {
		if err != nil {
			return err
		}
		for _, sample := range batch {
			if run.Owns(sample.At) && sample.At >= start && sample.At <= end {
				s.add(sample)
			}
		}
	}
	return nil
}

// function returns the function whose code holds a location.
func (p *Profile) function(id uint32) string {
	frames := p.frames(id)
	return frames[len(frames)-1].Function
}

func (p *Profile) role(stack []uint32) Role {
	role := Application
	for _, id := range slices.Backward(stack) {
		for _, frame := range slices.Backward(p.frames(id)) {
			role = role.Enter(frame.Function)
		}
	}
	return role
}

// Unmarked returns the joules and the CPU time of the collector's work outside marking.
func (p *Profile) Unmarked() (joules float64, cpu time.Duration) {
	for _, e := range p.Entries {
		// Sweeping that has to be finished in a pause is part of the pause.
		inPause := e.Phase == sweepTermination || e.Phase == markTermination
		if e.Role != Application && !e.Role.Marks() && !inPause {
			joules, cpu = joules+e.Joules, cpu+e.CPU
		}
	}
	return joules, cpu
}

// A sampleAdder adds samples to a profile, in order of time.
type sampleAdder struct {
	*Profile
	repairer *repairer
	// cycles starts with the first that has not ended.
	cycles      []recording.Cycle
	model       *powerfit.Model
	threadPower *powerfit.ThreadPower
	index       map[string]int
	key         []byte
}

func (s *sampleAdder) add(sample recording.StackSample) {
	stack, repaired := s.repairer.repair(sample)
	phase := s.phase(sample.At)
	s.key = append(append(s.key[:0], phase...), 0)
	for _, id := range stack {
		s.key = binary.AppendUvarint(s.key, uint64(id))
	}
	i, seen := s.index[string(s.key)]
	if !seen {
		i = len(s.Entries)
		s.index[string(s.key)] = i
		s.Entries = append(s.Entries, Entry{Stack: slices.Clone(stack), Role: s.role(stack), Phase: phase})
	}
	e := &s.Entries[i]
	e.Samples, e.CPU = e.Samples+1, e.CPU+sample.Used
	if s.threadPower != nil {
		e.Joules += max(0, s.watts(sample, e.Role)) * sample.Used.Seconds()
	}
	s.Samples++
	if repaired {
		s.Repaired++
	}
	if len(stack) > 0 && s.function(stack[len(stack)-1]) == "[too deep]" {
		s.Deep++
	}
}

func (s *sampleAdder) watts(sample recording.StackSample, role Role) float64 {
	at := func(r powerfit.Role) float64 { return s.threadPower.Watts(sample.At, int(sample.CPU), r) }
	switch m := s.model; {
	case m.Doubt != "" && m.CollectorCPU > 0:
		// Only the sum over the two roles can be trusted, so both pay the mean.
		share := m.CollectorCPU / (m.CollectorCPU + m.ApplicationCPU)
		return share*at(powerfit.Collector) + (1-share)*at(powerfit.Application)
	case m.Doubt == "" && role.Marks():
		return at(powerfit.Collector)
	}
	return at(powerfit.Application)
}

const (
	sweepTermination = "sweep_termination"
	markTermination  = "mark_termination"
)

func (s *sampleAdder) phase(at recording.Time) string {
	for len(s.cycles) > 0 && s.cycles[0].End <= at {
		s.cycles = s.cycles[1:]
	}
	if len(s.cycles) > 0 {
		for i, phase := range s.cycles[0].Phases() {
			if at >= phase.Start && at < phase.End {
				return [...]string{sweepTermination, "mark", markTermination}[i]
			}
		}
	}
	return "between"
}
