package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"leadfoot/analysis/internal/measure/fold"
	"leadfoot/analysis/internal/measure/rail"
	"leadfoot/analysis/internal/measure/track"
	"leadfoot/internal/text/plaintext"
	"leadfoot/recording"
)

// A series is a quantity through time.
type series struct {
	name   string
	points []track.Point
	// bin is the time over which values were merged, or zero if none were.
	bin time.Duration
}

// whole is the window of the run.
func (r *Report) whole() track.Window { return track.Window{Start: r.run.Start, End: r.run.End} }

// readPower passes the trace, if the recording has one that can be trusted, to
// the consumers that prepare returns for it.
func (r *Report) readPower(prepare func(*rail.Trace) []func([]rail.Cell)) error {
	if r.GapS == nil {
		return nil
	}
	trace, err := rail.Open(r.run.File)
	if err != nil {
		return err
	}
	consumers := prepare(trace)
	for cells, err := range trace.Cells() {
		if err != nil {
			return err
		}
		for _, feed := range consumers {
			feed(cells)
		}
	}
	return nil
}

// A powerTrack reduces the readings in a window.
type powerTrack struct{ track.Builder }

func newPowerTrack(trace *rail.Trace, w track.Window, most int64) *powerTrack {
	span := w.End.Sub(w.Start)
	w.Width = track.Width(span, int64(span/trace.Step), most)
	return &powerTrack{track.Builder{Whole: w}}
}

func (p *powerTrack) feed(cells []rail.Cell) {
	for i := range cells {
		if c := &cells[i]; c.State != rail.Missing {
			p.Add(c.Start, c.End, c.Watts)
		}
	}
}

// series is empty for a nil track.
func (p *powerTrack) series() series {
	if p == nil {
		return series{}
	}
	return series{"power", p.Points(), p.Whole.Width}
}

// detailWindows returns a window around each of the n costliest cycles, in
// order of time, each for about the given number of points.
func (r *Report) detailWindows(n int, points time.Duration) []track.Window {
	top, _ := r.ranked(n)
	windows := make([]track.Window, len(top))
	for i, c := range top {
		start, length := r.run.Start.Add(seconds(c.StartS)), seconds(c.DurationS)
		margin := max(length/2, seconds(*cmp.Or(r.Meter.ResolvesS, new(0.0))))
		windows[i] = track.Window{Start: start.Add(-margin), End: start.Add(length + margin), Width: (length + 2*margin) / points}
	}
	slices.SortFunc(windows, func(a, b track.Window) int { return cmp.Compare(a.Start, b.Start) })
	return windows
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// newFolder returns nil if there is nothing to fold.
func (r *Report) newFolder(trace *rail.Trace) *fold.Folder {
	if len(r.Cycles) == 0 || r.Meter.ResolvesS == nil {
		return nil
	}
	return fold.New(r.run.Cycles, trace.Step+trace.Smear(r.run.Cycles[0].StartError))
}

// A change is a value that holds until the next.
type change struct {
	at    recording.Time
	value float64
}

func stepSeries(name string, changes []change, w track.Window, most int64) series {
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
	return series{name, b.Points(), w.Width}
}

func withPoints(all []series) []series {
	return slices.DeleteFunc(all, func(s series) bool { return len(s.points) == 0 })
}

// clockSeries gives each domain's frequency in MHz, in about most points in all.
func (r *Report) clockSeries(w track.Window, most int64) (all []series) {
	domains := r.run.File.Header.Board.Domains
	for _, d := range domains {
		var changes []change
		for _, s := range r.clockOf(d.ID) {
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

const megabyte = 1 << 20

// heapSeries gives the heap in MB, as each cycle left it.
func (r *Report) heapSeries(w track.Window, most int64) []series {
	var live, size []change
	for _, c := range r.run.Cycles {
		if h := c.Heap; h != nil {
			live = append(live, change{c.End, float64(h.LiveBytes) / megabyte})
			size = append(size, change{c.End, float64(h.EndBytes) / megabyte})
		}
	}
	return withPoints([]series{stepSeries("live heap", live, w, most/2), stepSeries("heap before sweep", size, w, most/2)})
}

// metricSeries gives a metric's value in each of its stretches.
func (r *Report) metricSeries(m Metric) series {
	var changes []change
	w := track.Window{Start: r.run.Start, End: r.run.Start}
	for _, s := range m.Series {
		changes, w.End = append(changes, change{r.run.Start.Add(seconds(s.StartS)), s.Value}), r.run.Start.Add(seconds(s.StartS+s.DurationS))
	}
	return stepSeries(plaintext.Terminal(m.label()), changes, w, tracePoints)
}

// label tells a metric from those of the same name with another focus.
func (m Metric) label() string { return strings.TrimSpace(m.Name + " " + m.Focus) }
