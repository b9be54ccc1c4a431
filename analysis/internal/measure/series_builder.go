package measure

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"time"

	"leadfoot/analysis/internal/measure/fold"
	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/analysis/internal/measure/rail"
	"leadfoot/analysis/internal/measure/track"
	"leadfoot/analysis/internal/result"
	"leadfoot/recording"
)

var heapNames = [...]string{"live heap", "heap before sweep", "heap after a pause", "heap's capacity"}

// A timelineBuilder gathers the answer to one query.
type timelineBuilder struct {
	Query
	power       track.Builder
	temperature *track.Steps
	// heap has a series for each of heapNames.
	heap [len(heapNames)]*track.Steps
	// clocks is by the domain's ID.
	clocks map[int]*track.Steps
	// folder is nil until it has a cycle. It has been given those that start before foldedTo.
	folder   *fold.Folder
	foldedTo recording.Time
}

func (r *SeriesReader) newTimelineBuilder(q Query) *timelineBuilder {
	b := &timelineBuilder{
		Query: q, clocks: map[int]*track.Steps{}, foldedTo: recording.Earliest,
		power:       track.Builder{Whole: track.Span{Start: q.Start, End: q.End}, Details: r.finerSpans(q)},
		temperature: track.NewSteps("temperature", q.Start, q.End, q.StepPoints),
	}
	for i, name := range heapNames {
		b.heap[i] = track.NewSteps(name, q.Start, q.End, q.StepPoints/2)
	}
	if m, length := r.figures.Meter, q.End.Sub(q.Start); m != nil && m.SamplePeriodS != nil {
		b.power.Whole.Width = track.Width(length, int64(length.Seconds() / *m.SamplePeriodS), q.PowerPoints)
	}
	return b
}

// addSteps adds each domain's frequency in MHz, and the main process's heap in MB, as each cycle left it.
func (b *timelineBuilder) addSteps(run *observed.Run, shift recording.Time) {
	domains := run.File.Header.Board.Domains
	for _, d := range domains {
		if b.clocks[d.ID] == nil {
			b.clocks[d.ID] = track.NewSteps(domainName(d), b.Start, b.End, b.StepPoints/int64(len(domains)))
		}
		for _, s := range clockOf(run, d.ID) {
			b.clocks[d.ID].Add(s.start+shift, s.end+shift, float64(s.maxKHz)/1e3)
		}
	}
	for _, c := range run.CyclesOf(run.MainPID()) {
		left := func(series int, bytes int64) { b.heap[series].Change(c.End+shift, float64(bytes)/result.Megabyte) }
		if h := c.Heap; h != nil {
			left(0, h.LiveBytes)
			left(1, h.EndBytes)
		}
		if h := c.After; h != nil {
			left(2, h.UsedBytes)
			left(3, h.CapacityBytes)
		}
	}
}

func domainName(d recording.Domain) string {
	switch n := len(d.CPUs); {
	case n == 1:
		return fmt.Sprintf("CPU %d", d.CPUs[0])
	case n > 1 && d.CPUs[n-1]-d.CPUs[0] == n-1:
		return fmt.Sprintf("CPUs %d-%d", d.CPUs[0], d.CPUs[n-1])
	}
	return fmt.Sprintf("domain %d", d.ID)
}

// addToFold also takes the cycles that a part holds beyond its end, whose margins can lie in it.
func (b *timelineBuilder) addToFold(run *observed.Run, mean, blur time.Duration) {
	if b.folder == nil {
		b.folder = fold.New(mean, blur)
	}
	first := sort.Search(len(run.Cycles), func(i int) bool { return run.Cycles[i].Start() >= b.foldedTo })
	b.folder.Add(run.Cycles[first:])
	b.foldedTo = run.HeldTo
}

func (b *timelineBuilder) addCells(cells []rail.Cell, s source) {
	for i := range cells {
		if c := &cells[i]; c.State != rail.Missing {
			b.power.Add(max(c.Start, s.window.Start)+s.shift, min(c.End, s.window.End)+s.shift, c.Watts)
		}
	}
	if b.folder != nil {
		b.folder.Feed(cells)
	}
}

func (b *timelineBuilder) endSource(end recording.Time) {
	for _, steps := range append(b.heap[:], b.temperature) {
		steps.Stop(end)
	}
	if b.foldedTo = recording.Earliest; b.folder != nil {
		b.folder.Restart()
	}
}

func (b *timelineBuilder) drain() {
	if b.Drain != nil {
		b.Drain(b.timeline(b.power.Drain(), (*track.Steps).Drain))
	}
}

// timeline makes a timeline from the points of power, and from what take gives of each other quantity.
func (b *timelineBuilder) timeline(power []result.Point, take func(*track.Steps) result.Series) result.Timeline {
	t := result.Timeline{
		Start: b.Start, End: b.End, Temperature: take(b.temperature),
		Power: result.Series{Name: "power", Points: power, Bin: b.power.Whole.Width},
	}
	for _, steps := range b.heap {
		t.Heap = append(t.Heap, take(steps))
	}
	for _, id := range slices.Sorted(maps.Keys(b.clocks)) {
		t.Clocks = append(t.Clocks, take(b.clocks[id]))
	}
	t.Heap, t.Clocks = withPoints(t.Heap), withPoints(t.Clocks)
	return t
}

func withPoints(all []result.Series) []result.Series {
	return slices.DeleteFunc(all, func(s result.Series) bool { return len(s.Points) == 0 })
}
