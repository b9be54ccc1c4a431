package measure

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"leadfoot/analysis/internal/measure/fold"
	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/analysis/internal/measure/rail"
	"leadfoot/analysis/internal/measure/track"
	"leadfoot/analysis/internal/result"
	"leadfoot/recording"
)

// A SeriesReader reads the points of a window's timelines from the recording. They are too
// many to keep in a result.
type SeriesReader struct {
	figures *result.Run
	run     *observed.Run
}

// Series returns the reader for a result of [Analyser.Charge].
func (a *Analyser) Series(r *result.Run) *SeriesReader {
	return &SeriesReader{r, a.whole.Within(r.Origin.Window.Start, r.Origin.Window.End)}
}

// Edges returns the start of each phase of the result's cycle i, the end of the cycle, and
// the end of its sweep, which is zero when not known.
func (r *SeriesReader) Edges(i int) [5]recording.Time { return r.run.Edges(i) }

// A Query asks for a timeline. Longer series are merged into bins that keep their extremes.
type Query struct {
	Start, End recording.Time
	// PowerPoints is about the most points of power, and StepPoints of each other quantity.
	PowerPoints, StepPoints int64
	// The FinerCycles costliest cycles each get about FinerPoints more points of power.
	FinerCycles, FinerPoints int
	// AverageCycle asks for the average of all the window's cycles.
	AverageCycle bool
}

// Read returns a timeline for each query, from one pass over the samples. After an error they are incomplete.
func (r *SeriesReader) Read(queries ...Query) ([]result.Timeline, error) {
	health, err := recording.All[recording.Health](r.run.File)
	var temperatures []change
	for _, h := range health {
		if h.TemperatureC != nil {
			temperatures = append(temperatures, change{h.At, *h.TemperatureC})
		}
	}
	all := make([]result.Timeline, len(queries))
	for i, q := range queries {
		span := track.Span{Start: q.Start, End: q.End}
		all[i] = result.Timeline{
			Start: q.Start, End: q.End, Temperature: stepSeries("temperature", temperatures, span, q.StepPoints),
			Clocks: r.clockSeries(span, q.StepPoints), Heap: r.heapSeries(span, q.StepPoints),
		}
		for _, m := range r.figures.Metrics {
			all[i].Metrics = append(all[i].Metrics, r.metricSeries(m, q.StepPoints))
		}
	}
	// GapS is nil if there are no samples, or if they cannot be trusted.
	if err != nil || r.figures.GapS == nil {
		return all, err
	}
	return all, r.addPower(queries, all)
}

func (r *SeriesReader) addPower(queries []Query, all []result.Timeline) error {
	trace, err := rail.Open(r.run.File)
	if err != nil {
		return err
	}
	tracks, folders := make([]track.Builder, len(queries)), make([]*fold.Folder, len(queries))
	for i, q := range queries {
		length := q.End.Sub(q.Start)
		width := track.Width(length, int64(length/trace.Step), q.PowerPoints)
		tracks[i] = track.Builder{Whole: track.Span{Start: q.Start, End: q.End, Width: width}, Details: r.finerSpans(q)}
		if q.AverageCycle && len(r.run.Cycles) > 0 && r.figures.Meter.ResolvesS != nil {
			folders[i] = fold.New(r.run.Cycles, trace.Step+trace.Smear(r.run.Cycles[0].StartError))
		}
	}
	for cells, err := range trace.Cells() {
		if err != nil {
			return err
		}
		for i, folder := range folders {
			for j := range cells {
				if c := &cells[j]; c.State != rail.Missing {
					tracks[i].Add(c.Start, c.End, c.Watts)
				}
			}
			if folder != nil {
				folder.Feed(cells)
			}
		}
	}
	for i, folder := range folders {
		all[i].Power = result.Series{Name: "power", Points: tracks[i].Points(), Bin: tracks[i].Whole.Width}
		if folder != nil {
			all[i].AverageCycle = result.AverageCycle{Length: folder.Mean, Bins: folder.Bins()}
		}
	}
	return nil
}

// finerSpans returns a span around each of the costliest cycles, in order of time.
func (r *SeriesReader) finerSpans(q Query) (spans []track.Span) {
	if q.FinerCycles == 0 {
		return nil
	}
	top, _ := result.Costliest(r.figures, q.FinerCycles)
	for _, c := range top {
		start, length := r.run.Start.Add(seconds(c.StartS)), seconds(c.DurationS)
		margin := max(length/2, seconds(*cmp.Or(r.figures.Meter.ResolvesS, new(0.0))))
		width := (length + 2*margin) / time.Duration(q.FinerPoints)
		spans = append(spans, track.Span{Start: start.Add(-margin), End: start.Add(length + margin), Width: width})
	}
	slices.SortFunc(spans, func(a, b track.Span) int { return cmp.Compare(a.Start, b.Start) })
	return spans
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// A change is a value that holds until the next.
type change struct {
	at    recording.Time
	value float64
}

func stepSeries(name string, changes []change, w track.Span, most int64) result.Series {
	inside := 0
	for _, c := range changes {
		if c.at >= w.Start && c.at < w.End {
			inside++
		}
	}
	w.Width = track.Width(w.End.Sub(w.Start), int64(inside), most)
	b := track.Builder{Whole: w}
	for i, c := range changes {
		end := w.End
		if i+1 < len(changes) {
			end = changes[i+1].at
		}
		b.Add(c.at, end, c.value)
	}
	return result.Series{Name: name, Points: b.Points(), Bin: w.Width}
}

func withPoints(all []result.Series) []result.Series {
	return slices.DeleteFunc(all, func(s result.Series) bool { return len(s.Points) == 0 })
}

// clockSeries gives each domain's frequency in MHz, in about most points in all.
func (r *SeriesReader) clockSeries(w track.Span, most int64) (all []result.Series) {
	domains := r.run.File.Header.Board.Domains
	for _, d := range domains {
		var changes []change
		for _, s := range clockOf(r.run, d.ID) {
			changes = append(changes, change{s.start, float64(s.maxKHz) / 1e3})
		}
		name := fmt.Sprintf("domain %d", d.ID)
		if n := len(d.CPUs); n == 1 {
			name = fmt.Sprintf("CPU %d", d.CPUs[0])
		} else if n > 1 && d.CPUs[n-1]-d.CPUs[0] == n-1 {
			name = fmt.Sprintf("CPUs %d-%d", d.CPUs[0], d.CPUs[n-1])
		}
		all = append(all, stepSeries(name, changes, w, most/int64(len(domains))))
	}
	return withPoints(all)
}

// heapSeries gives the main process's heap in MB, as each cycle left it.
func (r *SeriesReader) heapSeries(w track.Span, most int64) []result.Series {
	var live, size, after, capacity []change
	for _, c := range r.run.CyclesOf(r.run.MainPID()) {
		if h := c.Heap; h != nil {
			live = append(live, change{c.End, float64(h.LiveBytes) / result.Megabyte})
			size = append(size, change{c.End, float64(h.EndBytes) / result.Megabyte})
		}
		if h := c.After; h != nil {
			after = append(after, change{c.End, float64(h.UsedBytes) / result.Megabyte})
			capacity = append(capacity, change{c.End, float64(h.CapacityBytes) / result.Megabyte})
		}
	}
	return withPoints([]result.Series{
		stepSeries("live heap", live, w, most/2), stepSeries("heap before sweep", size, w, most/2),
		stepSeries("heap after a pause", after, w, most/2), stepSeries("heap's capacity", capacity, w, most/2),
	})
}

// metricSeries gives a metric's value in each of its stretches.
func (r *SeriesReader) metricSeries(m result.Metric, most int64) result.Series {
	var changes []change
	w := track.Span{Start: r.run.Start, End: r.run.Start}
	for _, s := range m.Series {
		changes = append(changes, change{r.run.Start.Add(seconds(s.StartS)), s.Value})
		w.End = r.run.Start.Add(seconds(s.StartS + s.DurationS))
	}
	return stepSeries(m.Label(), changes, w, most)
}
