package rail

import (
	"time"

	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/recording"
)

const (
	// excerptBins bounds the memory and the time that learning takes. It is about a minute
	// at 1,000 samples a second.
	excerptBins = 1 << 16
	// excerptCycles does the same for a slow meter, in whose bins there are many cycles.
	excerptCycles = 1 << 17
	// Cells are joined into bins of at least shortestBin.
	shortestBin = 400 * time.Microsecond
)

// An excerpt is the part of a recording from which the sensor's behaviour is learned.
type excerpt struct {
	// curve has a knot at the border of each bin, and bin is their usual length.
	curve
	bin time.Duration
	run *observed.Outline
	// cycles are those that lie in the curve, and startError is the largest of theirs.
	cycles     occupancy
	startError time.Duration
	// aligned is set if the meter's clock was not the program's.
	aligned bool
}

// Learn finds how the sensor smears a change of load, and keeps the readings from which
// [Trace.AddSlowNoise] finds how it wanders. From then on the trace's cells, and the estimates made
// from them, allow for both. Call it first, once, and with the whole run.
func (t *Trace) Learn(run *observed.Outline) error {
	e, err := t.readExcerpt(run)
	if e == nil || err != nil {
		return err
	}
	load, err := e.load()
	if err != nil {
		return err
	}
	t.excerpt, t.response = e, t.fitResponse(e, load)
	return nil
}

// readExcerpt returns nil if there are too few readings to learn from.
func (t *Trace) readExcerpt(run *observed.Outline) (*excerpt, error) {
	cellsInBin := int((shortestBin + t.Step - 1) / t.Step)
	bins := min(excerptBins, run.Duration()/t.Step+2*batchCells)
	e := &excerpt{curve: make(curve, 0, bins+2*batchCells), run: run, bin: time.Duration(cellsInBin) * t.Step}
	from := recording.Earliest
	if run.CycleCount > 0 {
		from = run.FirstCycle().Add(-e.bin * excerptBins / 2)
	}
	var latest curve
	joined := 0
	for cells, err := range t.Cells(from, recording.Latest) {
		if err != nil {
			return nil, err
		}
		latest = latest.extended(cells)
		for _, k := range latest[1:] {
			if joined++; joined%cellsInBin == 0 {
				e.curve = append(e.curve, k)
			}
		}
		if latest = append(latest[:0], latest[len(latest)-1]); len(e.curve) >= excerptBins {
			break
		}
	}
	if len(e.curve) < 4*leastBand {
		return nil, nil
	}
	if err := e.addCycles(); err != nil {
		return nil, err
	}
	_, imported, err := recording.Last[recording.Alignment](run.File)
	e.aligned = imported || t.Clock != nil
	return e, err
}

func (e *excerpt) addCycles() error {
	for part, err := range e.run.Parts(recording.Earliest, e.end()) {
		if err != nil {
			return err
		}
		from, to := part.Owned()
		for _, c := range part.Cycles[from:to] {
			if len(e.cycles.starts) == excerptCycles {
				e.curve = e.curve[:max(4*leastBand, e.cell(c.Start())+1)]
				return nil
			}
			if c.Start() < e.end() {
				e.cycles.add(c.Start(), c.End)
				e.startError = max(e.startError, c.StartError)
			}
		}
	}
	return nil
}

// load returns, for each bin, what the recording knows of the load apart from the meter:
// how many threads ran or, without records of that, whether a cycle did.
func (e *excerpt) load() ([]float64, error) {
	// A span adds to every bin from its start on, and takes away from its end on.
	changes := make([]float64, len(e.curve), cap(e.curve))
	change := func(at recording.Time, by float64) {
		i := e.cell(at)
		before := min(1, max(0, float64(at-e.curve[i].at)/float64(e.curve[i+1].at-e.curve[i].at)))
		changes[i] += by * (1 - before)
		changes[i+1] += by * before
	}
	sliced := false
	for slices, err := range recording.Events[recording.Slices](e.run.File.Between(e.curve[0].at, e.end())) {
		if err != nil {
			return nil, err
		}
		// Batches are only roughly in order of time.
		const disorder = 2 * time.Second
		if len(slices) > 0 && slices[0].Start > e.end().Add(disorder) {
			break
		}
		for _, s := range slices {
			change(s.Start, 1)
			change(s.End, -1)
			sliced = true
		}
	}
	for i := 0; !sliced && i < len(e.cycles.starts); i++ {
		change(e.cycles.starts[i], 1)
		change(e.cycles.ends[i], -1)
	}
	for i := 1; i < len(changes); i++ {
		changes[i] += changes[i-1]
	}
	return changes[:len(changes)-1], nil
}

// whole reports whether all readings between two knots are good.
func (e *excerpt) whole(i, j int) bool {
	return e.curve[i].missing == e.curve[j].missing && e.curve[i].clipped == e.curve[j].clipped
}

// watts is the mean power of bin i.
func (e *excerpt) watts(i int) float64 {
	a, b := e.curve[i], e.curve[i+1]
	return (b.joules - a.joules) / b.at.Sub(a.at).Seconds()
}
