package measure

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"time"

	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/analysis/internal/result"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// A Piece is one of the recordings of a long observation.
type Piece struct {
	Name string
	// Open may be called several times, and must give the same bytes each time. The file is used only until
	// the next call, for any piece.
	Open func() (*recording.File, error)
}

// A placed piece is one that a stretch touches. Its window is on its own clock.
type placed struct {
	Piece
	source
}

// A placer lays pieces on one clock, which is that of the first. The board may have restarted between two.
type placer struct {
	stretch Stretch
	// first and last are the epochs of those pieces. The zero of last is that of first, on its own clock.
	first, last epoch
	// end is that of the last piece, on its own clock.
	end recording.Time
}

// place takes the next piece. It returns the stretch's window in it, and whether that is anything.
func (p *placer) place(f *recording.File) (s source, some bool, err error) {
	start, end, err := spanOf(f)
	if err != nil || start >= end {
		return s, false, err
	}
	e := epoch{start, f.Header.Created, f.Header.CreatedAt}
	switch {
	case p.end == 0:
		if p.stretch, err = p.stretch.dated(e); err != nil {
			return s, false, stretchError{err}
		}
		p.first = e
	case start == p.end:
		e.zero = p.last.zero
	default:
		// The wall clock says how long the pause was. If it was set back, there is taken to be none.
		pause := max(0, min(e.wallAt(start).Sub(p.last.wallAt(p.end)), longestPause))
		e.zero = start.Add(-pause - p.end.Sub(p.last.zero))
	}
	p.last, p.end = e, end
	s.shift = p.first.zero - e.zero
	s.window, some = p.stretch.window(e, start, end)
	return s, some, nil
}

// longestPause keeps a clock that was never set from overflowing the times.
const longestPause = 60 * 365 * 24 * time.Hour

// A stretchError is the fault of the stretch that was asked for, and not of a piece.
type stretchError struct{ error }

// spanOf reads as little of a piece as it can.
func spanOf(f *recording.File) (start, end recording.Time, err error) {
	program, _, programErr := recording.Last[recording.Program](f)
	exit, ended, exitErr := recording.Last[recording.Exit](f)
	if err := cmp.Or(programErr, exitErr); err != nil || ended && program.Start != 0 {
		return program.Start, max(program.Start, exit.At), err
	}
	whole, err := observed.Load(f, observed.PartCycles)
	if err != nil {
		return 0, 0, err
	}
	return whole.Start, whole.End, nil
}

// ReadPieces gives the figures of a stretch of pieces, which are in order. The result does not hold its cycles.
//
// Each piece has a fit of its own, and the figures are sums. Energy and cost leave out the time in which the
// meter was away. A piece that cannot be read is left out with a warning.
func ReadPieces(pieces []Piece, s Stretch) (*result.Run, *SeriesReader, error) {
	place, sum := placer{stretch: s}, newPieceSums()
	var used []placed
	var firstErr error
	for i, piece := range pieces {
		newest := i == len(pieces)-1
		p := placed{Piece: piece}
		f, err := piece.Open()
		var some bool
		if err == nil {
			p.source, some, err = place.place(f)
		}
		var parts []*measurement
		if some {
			parts, err = p.measure(f, sum.clocks)
		}
		switch {
		case errors.As(err, &stretchError{}):
			return nil, nil, err
		case errors.Is(err, recording.ErrNewerFormat) || errors.Is(err, fs.ErrPermission):
			return nil, nil, fmt.Errorf("%s: %w", piece.Name, err)
		case err != nil:
			// The oldest piece may just have been deleted, and the newest may just have been made.
			firstErr = cmp.Or(firstErr, fmt.Errorf("%s: %w", piece.Name, err))
			if !newest && !errors.Is(err, fs.ErrNotExist) {
				sum.warnOnce(warning.RecordingDamaged.With(fmt.Sprintf("%s was left out: %v", piece.Name, err)))
			}
		case some:
			if err := sum.addPiece(p, parts, place.last.wallAt(p.window.Start), newest); err != nil {
				return nil, nil, err
			}
			used = append(used, p)
		}
	}
	if len(used) == 0 && s == (Stretch{}) || place.end == 0 {
		return nil, nil, cmp.Or(firstErr, errors.New("nothing has been recorded yet; try again in a few seconds"))
	}
	if len(used) == 0 {
		return nil, nil, errOutside(place.end.Sub(place.last.zero), place.first.wallAt(place.first.zero))
	}
	r := sum.result(place.first.zero)
	r.Origin.Replay = replayPieces(used)
	series := &SeriesReader{figures: r}
	for _, p := range used {
		p.open = p.outline
		series.sources = append(series.sources, p.source)
	}
	return r, series, nil
}

func (p placed) outline() (*observed.Outline, error) {
	f, err := p.Open()
	if err != nil {
		return nil, err
	}
	return observed.Load(f, observed.PartCycles)
}

func (p placed) measure(f *recording.File, clocks *clockSums) ([]*measurement, error) {
	a, err := Open(f)
	if err != nil {
		return nil, err
	}
	return a.measureMetered(p.source, Full, clocks)
}

// measureMetered divides a piece's window where the meter went away and came back, and measures each share.
func (a *Analyser) measureMetered(s source, detail Detail, clocks *clockSums) (all []*measurement, err error) {
	power, err := a.openPower()
	if err == nil && power.trace != nil {
		err = a.learn(nil)
	}
	if err != nil {
		return nil, err
	}
	cuts := []recording.Time{s.window.Start}
	for _, m := range power.metered {
		for _, at := range []recording.Time{m.Start, m.End} {
			// A meter lacks a little time at the ends of a piece, which is filled in.
			nearEnd := min(at.Sub(a.whole.Start), a.whole.End.Sub(at)) < shortestAbsence/4
			if at > s.window.Start && at < s.window.End && !nearEnd {
				cuts = append(cuts, at)
			}
		}
	}
	cuts = append(cuts, s.window.End)
	for i := range len(cuts) - 1 {
		r := a.newMeasurement(s.window, detail)
		r.shift, r.clocks, r.window.Start, r.window.End = s.shift, clocks, cuts[i], cuts[i+1]
		// A cycle that crosses a cut is listed where it starts.
		if i > 0 {
			r.selection.From = cuts[i]
		}
		if i+2 < len(cuts) {
			r.selection.To = cuts[i+1]
		}
		if err := r.measure(); err != nil {
			return nil, err
		}
		if !r.keepCycles {
			r.Origin.Replay = r.replay
		}
		all = append(all, r)
	}
	return all, nil
}

func replayPieces(pieces []placed) iter.Seq2[*result.Cycle, error] {
	return func(yield func(*result.Cycle, error) bool) {
		for _, p := range pieces {
			f, err := p.Open()
			var parts []*measurement
			if err == nil {
				parts, err = p.measure(f, &clockSums{})
			}
			if err != nil {
				yield(nil, fmt.Errorf("%s: %w", p.Name, err))
				return
			}
			for _, part := range parts {
				for c, err := range part.EachCycle() {
					if !yield(c, err) || err != nil {
						return
					}
				}
			}
		}
	}
}

// Sums are the energy and the cost of GC of a piece, over the time in which the meter was there.
type Sums struct{ EnergyJ, GCCostJ float64 }

// ReadSums gives the figures that [ReadPieces] would give for one piece, with less work.
func ReadSums(f *recording.File) (sums Sums, err error) {
	a, err := Open(f)
	if err != nil {
		return sums, err
	}
	parts, err := a.measureMetered(source{window: a.WholeRun()}, estimates, &clockSums{})
	for _, r := range parts {
		sums.EnergyJ += *cmp.Or(r.EnergyJ, new(0.0))
		sums.GCCostJ += cmp.Or(r.GCCost, &result.GCCost{}).EnergyJ
	}
	return sums, err
}
