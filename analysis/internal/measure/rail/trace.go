// Package rail turns a meter's samples into the energy of spans of time.
//
// A [Trace] streams the samples as cells that tile time. A [Tally] sums them
// over a long span, and a [Integrator] measures spans whose edges fall inside
// samples. [Trace.Learn] lets both allow for a sensor that smears or wanders.
// Memory does not grow with the number of samples.
package rail

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sort"
	"time"

	"leadfoot/internal/stats"
	"leadfoot/recording"
)

// State says how far a cell's power can be trusted.
type State uint8

// The states of a cell.
const (
	Good State = iota
	// Clipped power is a bound, not a value.
	Clipped
	// Missing power is the mean of the readings on either side.
	Missing
)

// A Cell is the stretch for which one sample stands: its window, moved back by
// the meter's lag, and half of the dead time on either side.
type Cell struct {
	Start, End recording.Time
	Watts      float64
	State      State
}

// A Trace is the power readings of a recording.
type Trace struct {
	// Meter's TimingError includes that of Clock, which is nil unless the meter
	// has a clock of its own.
	Meter *recording.Meter
	Clock *recording.MeterClock
	// Step is the usual time between samples and Averaging is their usual averaging time, as
	// found in the recording: a chip's oscillator can be a tenth off nominal.
	Step, Averaging time.Duration
	// Gaps is in order of time.
	Gaps []recording.Gap

	file *recording.File
	// Learn sets these. Without it, or with too few readings, excerpt is nil.
	excerpt  *excerpt
	response response
}

const (
	// stepSamples is how many samples decide Step and Averaging.
	stepSamples = 1024
	// silentSteps is the longest dead time. More is a gap even if no driver
	// marked it, as when a block of the file is lost.
	silentSteps = 10
	// batchCells keeps a batch within the processor's cache.
	batchCells = 1024
)

// Open returns the trace of f, or nil if f has no meter or no samples.
func Open(f *recording.File) (*Trace, error) {
	if f.Header.Meter == nil {
		return nil, nil
	}
	var steps, windows []time.Duration
	var last recording.Time
	for batch, err := range recording.Events[recording.Samples](f) {
		if err != nil {
			return nil, err
		}
		for _, s := range batch[:min(len(batch), stepSamples)] {
			if len(windows) > 0 && s.End > last {
				steps = append(steps, s.End.Sub(last))
			}
			windows, last = append(windows, s.Window), s.End
		}
		if len(windows) >= stepSamples {
			break
		}
	}
	if len(windows) == 0 {
		return nil, nil
	}
	gaps, err := recording.All[recording.Gap](f)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(gaps, func(a, b recording.Gap) int { return cmp.Compare(a.Start, b.Start) })
	t := &Trace{Meter: new(*f.Header.Meter), Averaging: max(0, stats.Quantile(windows, 0.5)), Gaps: gaps, file: f}
	t.Step = max(1, cmp.Or(stats.Quantile(steps, 0.5), t.Meter.Period, t.Averaging))
	clock, ok, err := recording.Last[recording.MeterClock](f)
	if ok {
		t.Clock, t.Meter.TimingError = &clock, max(t.Meter.TimingError, clock.Error)
	}
	return t, err
}

// Shortest returns the length of the shortest span that the trace resolves,
// given the standard error of the span's own position.
func (t *Trace) Shortest(startError time.Duration) time.Duration {
	shortest := 4 * max(t.Step, t.Averaging, t.Meter.Lag/2, t.positionError(startError))
	if t.response.margin() > 0 {
		// The span must hold the margins at both of its ends, and a level between them.
		return max(shortest, 3*(t.margin(startError)+t.Step))
	}
	return shortest
}

func (t *Trace) positionError(startError time.Duration) time.Duration {
	if startError == 0 {
		return t.Meter.TimingError
	}
	return time.Duration(math.Hypot(float64(startError), float64(t.Meter.TimingError)))
}

// Smear returns how far from an edge the readings can still show it, beyond
// the sample that holds it.
func (t *Trace) Smear(startError time.Duration) time.Duration {
	return t.margin(startError) + t.response.tail
}

// margin is what is left of Smear once the response's filter is undone.
func (t *Trace) margin(startError time.Duration) time.Duration {
	stated := max(0, t.Meter.Lag) + 2*t.positionError(startError) + max(0, t.Averaging-t.Step)/2
	return stated + t.response.margin()
}

// lag is how late the readings are.
func (t *Trace) lag() recording.Time { return recording.Time(t.Meter.Lag + t.response.lag) }

// Cells streams the trace in batches of cells that touch, from start or before to end or after. It
// reuses a batch's storage.
func (t *Trace) Cells(start, end recording.Time) iter.Seq2[[]Cell, error] {
	return func(yield func([]Cell, error) bool) {
		tiles := tiler{Trace: t, gaps: t.Gaps, pad: recording.Time(max(0, t.Step-t.Averaging) / 2)}
		cells := make([]Cell, 0, 2*batchCells)
		for batch, err := range readAhead(t.file.Between(start+t.lag(), end+t.lag())) {
			if err != nil {
				yield(nil, err)
				return
			}
			for part := range slices.Chunk(batch, batchCells) {
				if cells = tiles.add(cells[:0], part); len(cells) == 0 || cells[len(cells)-1].End < start {
					continue
				}
				if !yield(cells, nil) || cells[len(cells)-1].End > end {
					return
				}
			}
		}
		if tiles.begun {
			tiles.open.End += tiles.pad
			yield(append(cells[:0], tiles.open), nil)
		}
	}
}

// EndingIn returns those of a batch's cells that end after start and no later than end.
func EndingIn(cells []Cell, start, end recording.Time) []Cell {
	after := func(t recording.Time) int {
		return sort.Search(len(cells), func(i int) bool { return cells[i].End > t })
	}
	return cells[after(start):after(end)]
}
