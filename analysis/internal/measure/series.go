package measure

import (
	"cmp"
	"slices"
	"time"

	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/analysis/internal/measure/rail"
	"leadfoot/analysis/internal/measure/track"
	"leadfoot/analysis/internal/result"
	"leadfoot/recording"
)

// A SeriesReader reads the points of a window's timelines from its recordings. They are too
// many to keep in a result.
type SeriesReader struct {
	figures *result.Run
	sources []source
}

// A source is a window of one recording. Adding shift to its instants gives those of the result.
type source struct {
	open   func() (*observed.Outline, error)
	window result.Window
	shift  recording.Time
}

// Series returns the reader for a result of [Analyser.Charge] or [Analyser.Summarize].
func (a *Analyser) Series(r *result.Run) *SeriesReader {
	open := func() (*observed.Outline, error) { return a.whole, nil }
	return &SeriesReader{r, []source{{open: open, window: r.Origin.Window}}}
}

// A Query asks for a timeline. Longer series are merged into bins that keep their extremes.
type Query struct {
	Start, End recording.Time
	// PowerPoints is about the most points of power, and StepPoints of each other quantity.
	PowerPoints, StepPoints int64
	// The FinerCycles costliest cycles each get about FinerPoints more points of power.
	FinerCycles, FinerPoints int
	// AverageCycle asks for the average of all the window's cycles.
	AverageCycle bool
	// Drain, unless nil, is given the points that are finished now and then, so that they need not be kept.
	// The last point of each series comes again.
	Drain func(result.Timeline)
}

// Read returns a timeline for each query, from one pass over the samples. After an error they are incomplete.
func (r *SeriesReader) Read(queries ...Query) (all []result.Timeline, err error) {
	builders := make([]*timelineBuilder, len(queries))
	for i, q := range queries {
		builders[i] = r.newTimelineBuilder(q)
	}
	for _, s := range r.sources {
		if err = r.readSource(s, builders); err != nil {
			break
		}
	}
	for _, b := range builders {
		t := b.timeline(b.power.Points(), (*track.Steps).Series)
		for _, m := range r.figures.Metrics {
			t.Metrics = append(t.Metrics, r.metricSeries(m, b.StepPoints))
		}
		if b.folder != nil {
			t.AverageCycle = result.AverageCycle{Length: b.folder.Mean, Bins: b.folder.Bins()}
		}
		all = append(all, t)
	}
	return all, err
}

func (r *SeriesReader) readSource(s source, builders []*timelineBuilder) error {
	whole, err := s.open()
	if err != nil {
		return err
	}
	var trace *rail.Trace
	// GapS is nil if there are no samples, or if they cannot be trusted.
	if r.figures.GapS != nil {
		if trace, err = rail.Open(whole.File); err != nil {
			return err
		}
	}
	err = eachHealth(whole.File, s.window.Start, s.window.End, func(h recording.Health, _ recording.Time) {
		for _, b := range builders {
			if h.TemperatureC != nil {
				b.temperature.Change(h.At+s.shift, *h.TemperatureC)
			}
		}
	})
	if err != nil {
		return err
	}
	selection := selectionOf(whole, s.window)
	for part, err := range whole.Parts(selection.From, selection.EndBy) {
		if err != nil {
			return err
		}
		near := part.Select(selection)
		for _, b := range builders {
			b.drain()
			b.addSteps(near.Own(s.window.Start, s.window.End), s.shift)
		}
		if trace != nil {
			if err := r.addPower(s, near, trace, builders); err != nil {
				return err
			}
		}
	}
	for _, b := range builders {
		b.endSource(s.window.End + s.shift)
	}
	return nil
}

func (r *SeriesReader) addPower(s source, run *observed.Run, trace *rail.Trace, builders []*timelineBuilder) error {
	start, end := s.window.Start, s.window.End
	for _, b := range builders {
		if b.AverageCycle && len(run.Cycles) > 0 && r.figures.Meter.ResolvesS != nil {
			b.addToFold(run, seconds(r.figures.MeanCycleS()), trace.Step+trace.Smear(run.Cycles[0].StartError))
			start, end = min(start, run.Cycles[0].Start().Add(-b.folder.Margin)), end.Add(b.folder.Margin)
		}
	}
	// The last part also takes the cell in which the window ends.
	last := run.To
	if last > s.window.End {
		last = recording.Latest
	}
	for cells, err := range trace.Cells(max(start, run.From), min(end, last)) {
		if err != nil {
			return err
		}
		if cells = rail.EndingIn(cells, run.From, last); len(cells) > 0 {
			for _, b := range builders {
				b.addCells(cells, s)
			}
		}
	}
	return nil
}

// finerSpans returns a span around each of the costliest cycles, in order of time.
func (r *SeriesReader) finerSpans(q Query) (spans []track.Span) {
	if q.FinerCycles == 0 || r.figures.Meter == nil {
		return nil
	}
	top, _ := result.Costliest(r.figures, q.FinerCycles)
	for _, c := range top {
		start, length := r.figures.Origin.Window.Instant(c.StartS), seconds(c.DurationS)
		margin := max(length/2, seconds(*cmp.Or(r.figures.Meter.ResolvesS, new(0.0))))
		width := (length + 2*margin) / time.Duration(q.FinerPoints)
		spans = append(spans, track.Span{Start: start.Add(-margin), End: start.Add(length + margin), Width: width})
	}
	slices.SortFunc(spans, func(a, b track.Span) int { return cmp.Compare(a.Start, b.Start) })
	return spans
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// metricSeries gives a metric's value in each of its stretches.
func (r *SeriesReader) metricSeries(m result.Metric, most int64) result.Series {
	w := r.figures.Origin.Window
	end := w.Start
	if n := len(m.Series); n > 0 {
		end = w.Instant(m.Series[n-1].StartS + m.Series[n-1].DurationS)
	}
	steps := track.NewSteps(m.Label(), w.Start, end, most)
	for _, s := range m.Series {
		steps.Change(w.Instant(s.StartS), s.Value)
	}
	steps.Stop(end)
	return steps.Series()
}
