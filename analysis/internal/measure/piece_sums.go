package measure

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"leadfoot/analysis/internal/measure/rail"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// pieceSums adds up the windows of pieces.
type pieceSums struct {
	// measurement has the plain sums. What cannot be added is taken from the latest piece that has it.
	measurement
	listed result.CycleSummary
	// end is that of the last window, on the common clock.
	end recording.Time

	energy, idle, collector known
	spans                   map[string]*known
	// split covers splitJ of the energy. costliestJ is the largest cost of one window.
	split              result.Split
	splitJ, costliestJ float64
}

// A known sums a figure that some windows lack. Its weights are times, or anything else that it grows with.
type known struct {
	sum, variance float64
	// weight is that of the windows that have it, and resolved that of those in which it is resolved.
	weight, resolved float64
	// unmetered is the weight of the windows in which the meter was away.
	unmetered float64
}

func (k *known) add(x *float64, ci *result.Interval, weight float64) {
	if x != nil {
		k.sum, k.weight = k.sum+*x, k.weight+weight
	}
	if x != nil && ci != nil {
		k.variance += math.Pow(ci.Half()/z95, 2)
	}
}

// over returns the sum for the given weight. As in a single span, a small part that is not known is taken to be
// like the rest.
func (k *known) over(weight float64) (*float64, *result.Interval) {
	if k.weight <= 0 || k.weight < (1-rail.MostMissing)*weight {
		return nil, nil
	}
	x := k.sum * max(1, weight/k.weight)
	return &x, interval(x, math.Hypot(math.Sqrt(k.variance), (x-k.sum)/4))
}

func newPieceSums() *pieceSums {
	s := &pieceSums{spans: map[string]*known{}}
	s.clocks = &clockSums{}
	s.Run = &result.Run{
		Format: result.Format, Source: recording.NoSource, Events: "none", Stretch: &result.Stretch{},
		Processes: []result.Process{}, Metrics: []result.Metric{}, Warnings: []recording.Warning{},
		Cycles: []result.Cycle{},
	}
	return s
}

// saidOfAll are the warnings that are given for all pieces together, and not for each.
var saidOfAll = []warning.Code{warning.PowerGaps, warning.NoSamples, warning.Unresolved}

// ofFile are the warnings about a piece's file.
var ofFile = []warning.Code{warning.RecordingCut, warning.RecordingDamaged, warning.CutShort}

func (s *pieceSums) warnOnce(w recording.Warning) {
	if !s.warned(warning.Code(w.Code)) {
		s.Warnings = append(s.Warnings, w)
	}
}

// addPiece takes the measurements of a piece, whose window starts at the given time on the wall clock.
func (s *pieceSums) addPiece(p placed, parts []*measurement, started time.Time, newest bool) error {
	if s.Stretch.Pieces++; s.Stretch.Pieces == 1 {
		s.Stretch.Started, s.Origin.Window.Start = started, p.window.Start+p.shift
	}
	s.end = p.window.End + p.shift
	for _, part := range parts {
		if part.Meter != nil && s.Meter != nil && (part.Source != s.Source || !same(part.Rail, s.Rail)) {
			return fmt.Errorf("%s has another source or rail than the pieces before it, so their joules cannot "+
				"be added; choose one kind with --from or --to", p.Name)
		}
		s.describe(part.Run)
		s.addEnergy(part.Run)
		s.addCollections(part.Run)
		for _, w := range part.Warnings {
			code := warning.Code(w.Code)
			unfinished := newest && (code == warning.RecordingCut || code == warning.CutShort)
			if slices.Contains(ofFile, code) || code == warning.PowerClipped || code == warning.Throttled {
				w.Message = p.Name + ": " + w.Message
			}
			if !unfinished && !slices.Contains(saidOfAll, code) {
				s.warnOnce(w)
			}
		}
	}
	return nil
}

func same[T comparable](a, b *T) bool { return a == b || a != nil && b != nil && *a == *b }

// describe takes what cannot be added.
func (s *pieceSums) describe(r *result.Run) {
	if r.Meter != nil && (s.Meter == nil || r.EnergyJ != nil) {
		s.Source, s.Rail, s.Meter, s.MeterClock = r.Source, r.Rail, r.Meter, r.MeterClock
	}
	if s.Board = cmp.Or(r.Board, s.Board); r.Events != "none" || s.Events == "none" {
		s.Events, s.EventsNote, s.Command, s.ExitStatus = r.Events, r.EventsNote, r.Command, r.ExitStatus
		s.Runtime, s.GoVersion, s.RuntimeVersion = r.Runtime, r.GoVersion, r.RuntimeVersion
		s.GCSettings, s.GCSettingsInForce = r.GCSettings, r.GCSettingsInForce
		s.Origin.Header, s.Origin.Program = r.Origin.Header, r.Origin.Program
		s.Origin.RuntimeName = r.Origin.RuntimeName
	}
	if h := r.Health; h != nil {
		s.Health = cmp.Or(s.Health, h)
		if peak := h.PeakTemperatureC; peak != nil && *peak >= *cmp.Or(s.Health.PeakTemperatureC, peak) {
			s.Health.PeakTemperatureC = peak
		}
		s.Health.Throttled = s.Health.Throttled || h.Throttled
		s.Health.UnderVoltage = s.Health.UnderVoltage || h.UnderVoltage
	}
}

func (s *pieceSums) addEnergy(r *result.Run) {
	s.DurationS += r.DurationS
	addKnown(&s.ClippedS, r.ClippedS)
	if r.EnergyJ == nil {
		s.Origin.UnmeteredS += r.DurationS
		return
	}
	s.energy.add(r.EnergyJ, r.EnergyCIJ, r.DurationS)
	addKnown(&s.GapS, r.GapS)
	addKnown(&s.CalibrationErrorJ, r.CalibrationErrorJ)
	if r.GCCost == nil {
		return
	}
	s.GCCost = cmp.Or(s.GCCost, &result.GCCost{})
	if s.GCCost.Add(r.GCCost, 1); r.GCCost.EnergyJ >= s.costliestJ {
		s.GCCost.Method, s.costliestJ = r.GCCost.Method, r.GCCost.EnergyJ
	}
	s.idle.add(new(r.Origin.IdleW*r.DurationS), nil, r.DurationS)
	s.collector.add(r.CollectorJ, r.CollectorCIJ, r.GCCost.WorkJ)
	if part := r.Split; part != nil {
		s.split.AddScaled(part, 1)
		s.splitJ += *r.EnergyJ
	}
}

func (s *pieceSums) addCollections(r *result.Run) {
	s.listed.Merge(r.Listed())
	s.MissedCycles += r.MissedCycles
	for _, p := range r.Processes {
		s.addProcess(p)
	}
	for _, k := range r.Kinds {
		sum := kindOf(s.Run, k.Kind)
		sum.Cycles, sum.CPUS = sum.Cycles+k.Cycles, sum.CPUS+k.CPUS
		addKnown(&sum.GCCostJ, k.GCCostJ)
	}
	if c := r.Concurrent; c != nil {
		s.Concurrent = cmp.Or(s.Concurrent, &result.Concurrent{})
		s.Concurrent.CPUS += c.CPUS
		addKnown(&s.Concurrent.WorkJ, c.WorkJ)
		addKnown(&s.Concurrent.GCCostJ, c.GCCostJ)
	}
	totals := spansOf(s.Run)
	for name, span := range spansOf(r) {
		if span.DurationS == nil {
			continue
		}
		addKnown(&totals[name].DurationS, span.DurationS)
		k := cmp.Or(s.spans[name], &known{})
		if s.spans[name] = k; r.EnergyJ == nil {
			k.unmetered += *span.DurationS
			continue
		}
		if k.add(span.EnergyJ, span.EnergyCIJ, *span.DurationS); span.Resolved {
			k.resolved += *span.DurationS
		}
	}
}

// spansOf names each of a run's sums over its cycles.
func spansOf(r *result.Run) map[string]*result.Span {
	spans := map[string]*result.Span{"during": &r.DuringGC}
	for p, span := range r.Phases.All() {
		spans[result.PhaseNames[p]] = span
	}
	for i, k := range r.Kinds {
		spans["kind "+k.Kind] = &r.Kinds[i].Span
	}
	return spans
}

// addProcess adds to the row that the process has from earlier pieces, or to a new one.
func (s *pieceSums) addProcess(p result.Process) {
	i := slices.IndexFunc(s.Processes, func(q result.Process) bool {
		return same(q.PID, p.PID) && q.Program == p.Program
	})
	if i < 0 {
		i, s.Processes = len(s.Processes), append(s.Processes, result.Process{PID: p.PID, Program: p.Program})
	}
	sum := &s.Processes[i]
	if sum.Cycles += p.Cycles; p.GCCost != nil {
		sum.GCCost = cmp.Or(sum.GCCost, &result.GCCost{Method: p.GCCost.Method})
		sum.GCCost.Add(p.GCCost, 1)
	}
}

// result ends the sums. Reports count time from zero.
func (s *pieceSums) result(zero recording.Time) *result.Run {
	w := result.Window{Label: "pieces", Start: s.Origin.Window.Start, End: s.end, Zero: zero}
	s.Origin.Window, s.Origin.Listed, s.Origin.Service = w, new(s.listed), true
	s.Stretch.FromS, s.Stretch.ToS = w.Seconds(w.Start), w.Seconds(w.End)
	if s.Meter != nil {
		addKnown(&s.GapS, &s.Origin.UnmeteredS)
	}
	if s.EnergyJ, s.EnergyCIJ = s.energy.over(s.energy.weight); s.EnergyJ != nil {
		s.MeanPowerW = new(*s.EnergyJ / s.energy.weight)
	}
	for name, span := range spansOf(s.Run) {
		if k := s.spans[name]; k != nil {
			span.EnergyJ, span.EnergyCIJ = k.over(*span.DurationS - k.unmetered)
			span.Resolved, span.UnmeteredS = span.EnergyJ != nil && 2*k.resolved >= k.weight, k.unmetered
		}
	}
	if s.GCCost != nil {
		s.Origin.IdleW = s.idle.sum / s.idle.weight
		s.finishCollector()
	}
	s.addGovernor()
	s.addCycleWarnings(false)
	s.warnOfAbsences(w)
	return s.Run
}

func (s *pieceSums) finishCollector() {
	if s.CollectorJ, s.CollectorCIJ = s.collector.over(s.GCCost.WorkJ); s.CollectorJ == nil {
		return
	}
	s.Warnings = slices.DeleteFunc(s.Warnings, warning.CollectorUnknown.Is)
	if s.splitJ < (1-rail.MostMissing)**s.EnergyJ || s.collector.sum == 0 {
		return
	}
	s.Split = &result.Split{}
	s.Split.AddScaled(&s.split, *s.CollectorJ/s.collector.sum)
	rest := *s.EnergyJ / s.splitJ
	s.Split.IdleJ, s.Split.ApplicationJ = rest*s.split.IdleJ, rest*s.split.ApplicationJ
	s.Split.OtherJ = *s.EnergyJ - s.Split.IdleJ - s.Split.ApplicationJ - *s.CollectorJ
}

func (s *pieceSums) warnOfAbsences(w result.Window) {
	if away := s.Origin.UnmeteredS; s.Meter != nil && away > 0 {
		s.warn(warning.PowerGaps, fmt.Sprintf("the meter gave no usable readings for %s (%s of the time); "+
			"energy and cost leave that time out, and cycles are counted all through",
			figure.Seconds(away), figure.Percent(away/s.DurationS)))
	}
	if missing := w.End.Sub(w.Start).Seconds() - s.DurationS; missing >= shortestAbsence.Seconds() {
		s.warn(warning.NotRecorded, fmt.Sprintf("%s between the pieces was not recorded, and is in no figure: "+
			"the service or the monitor was not running, or pieces were deleted", figure.Seconds(missing)))
	}
}
