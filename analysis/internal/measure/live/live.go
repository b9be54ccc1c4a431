// Package live follows a stream of events that has no end, and keeps running totals of it.
//
// A [Counter] cuts the stream into pieces, each of which is a whole recording. The analyser charges each
// piece as a report would, so the totals agree with a report on the pieces. That is too much work for
// every reading of the totals. The piece under way is therefore charged again only when it has grown by
// a good part, and what came since is added at the rates that were found then.
package live

import (
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"leadfoot/recording"
)

// Options says what becomes of the pieces. The zero value keeps none.
type Options struct {
	// Keep is asked for a file for each piece, which begins at the given time. It may return nil.
	// The Counter writes to the file every few seconds, and closes it when the piece ends. After a
	// failed write it writes no more of that piece, and goes on counting. The file reports its own errors.
	Keep func(start time.Time) io.WriteCloser
	// PieceBytes is the size of its events before compression at which a piece ends. Zero is 1 MiB,
	// which is also the most. A piece also ends after five minutes.
	PieceBytes int
}

// Totals are sums over all that a [Counter] has followed. None of them ever falls.
type Totals struct {
	// EnergyJ is what the rail drew, and GCCostJ what free collection would have saved. Both leave out
	// the time in which the meter was away.
	EnergyJ, GCCostJ float64
	// Cycles counts collections, missed ones included, whether the meter was there or not.
	Cycles int64
}

const (
	// Delay is how far the totals are behind the present. Observers hold events back for less than that.
	Delay = time.Second

	mostPieceBytes = 1 << 20
	longestPiece   = 5 * time.Minute
)

// A Counter is a [recording.Sink] that keeps [Totals], in memory that does not grow.
//
// For each process that is followed, call Begin, write its events, call Advance every few seconds and
// whenever the totals are wanted, and call End once the observers have stopped. The events must include
// a [recording.Program]. To count the board's energy while there is no process, write one whose Events is
// "none". Stack samples, allocations and metrics are left out.
//
// A further Program ends the piece at its Start, without losing any time or any event. The next piece has
// that program, and the [recording.Header] that was written last. A [recording.Process] must be written again.
//
// Write may be called from any goroutine. Calls of the other methods must not overlap.
type Counter struct {
	options Options

	mu    sync.Mutex
	inbox []recording.Event

	// stream is nil between End and Begin.
	stream *stream
	// finished sums the pieces that have ended, and shown is what the caller was last given.
	finished, shown Totals
}

// New returns a Counter whose totals are zero.
func New(o Options) *Counter {
	if o.PieceBytes <= 0 || o.PieceBytes > mostPieceBytes {
		o.PieceBytes = mostPieceBytes
	}
	return &Counter{options: o}
}

// Begin starts on the events of a process. The header's Created and CreatedAt must be set.
func (c *Counter) Begin(h recording.Header) { c.stream = newStream(h) }

// Write takes an event. It never waits for the analyser or for a file.
func (c *Counter) Write(e recording.Event) {
	switch batch := e.(type) {
	case recording.Samples:
		e = slices.Clone(batch)
	case recording.Slices:
		e = slices.Clone(batch)
	case recording.Profiling, recording.Location, recording.StackSamples, recording.Allocations,
		recording.Metric, recording.MetricValue:
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inbox = append(c.inbox, e)
}

// Advance returns the totals up to about [Delay] before now, which is also given on the wall clock.
// After an error, the totals lack the rest of that piece, and the Counter can still be used.
func (c *Counter) Advance(now recording.Time, wall time.Time) (Totals, error) {
	s := c.receive()
	if s == nil || s.program == nil {
		return c.shown, nil
	}
	if err := c.applyChanges(now.Add(-Delay)); err != nil || s.cleanCut(now.Add(-Delay)) <= s.passed {
		return c.shown, err
	}
	s.header.Created, s.header.CreatedAt = wall, now
	p, err := s.passUpTo(s.cleanCut(now.Add(-Delay)), c.options.Keep)
	if err != nil {
		return c.shown, err
	}
	metered := p.sampled
	p.sampled = false
	switch {
	case p.size() >= c.options.PieceBytes || s.passed.Sub(p.start) >= longestPiece:
		err = c.finish(recording.Exit{At: s.passed})
	case p.needsCharging(c.finished):
		err = p.charge(s.passed)
	default:
		err = p.storeIfDue(s.passed)
	}
	c.show(metered)
	return c.shown, err
}

// End finishes the last piece of a process, and returns the totals. The piece ends with the
// [recording.Exit] that was written, or else now.
func (c *Counter) End(now recording.Time) (Totals, error) {
	s := c.receive()
	var err error
	if s != nil && s.program != nil {
		exit := recording.Exit{At: now}
		if s.exit != nil {
			exit.At, exit.Status, exit.Signal = s.exit.At, s.exit.Status, s.exit.Signal
		}
		changeErr := c.applyChanges(exit.At)
		if _, err = s.passUpTo(recording.Latest, c.options.Keep); err == nil {
			err = c.finish(exit)
		}
		err = errors.Join(changeErr, err)
	}
	c.stream = nil
	c.show(true)
	return c.shown, err
}

// Finished returns the sums of the pieces that have ended, which are those of a report on them. Unlike the totals,
// they hold no earlier estimate that was too high.
func (c *Counter) Finished() Totals { return c.finished }

// applyChanges ends a piece at each change before an instant.
func (c *Counter) applyChanges(until recording.Time) (err error) {
	for s := c.stream; len(s.changes) > 0 && s.changes[0].program.Start < until; s.applyChange() {
		at := max(s.passed, s.changes[0].program.Start)
		p, passErr := s.passUpTo(at, c.options.Keep)
		if err = errors.Join(err, passErr); passErr == nil {
			err = errors.Join(err, c.finish(recording.Exit{At: at}))
			c.show(p.sampled)
		}
	}
	return err
}

// receive hands the new events to the stream, and returns it.
func (c *Counter) receive() *stream {
	c.mu.Lock()
	events := c.inbox
	c.inbox = nil
	c.mu.Unlock()
	if c.stream != nil {
		for _, e := range events {
			c.stream.add(e)
		}
	}
	return c.stream
}

func (c *Counter) finish(exit recording.Exit) error {
	p := c.stream.piece
	err := p.close(exit)
	c.finished, c.stream.piece = c.finished.plus(p.totals()), nil
	return err
}

// show brings the shown totals up to date. An estimate that was too high stands until the truth has
// caught up with it, and joules stand still unless the meter has given readings.
func (c *Counter) show(metered bool) {
	now := c.finished
	if c.stream != nil && c.stream.piece != nil {
		now = now.plus(c.stream.piece.totals())
	}
	if c.shown.Cycles = now.Cycles; metered {
		c.shown.EnergyJ, c.shown.GCCostJ = max(c.shown.EnergyJ, now.EnergyJ), max(c.shown.GCCostJ, now.GCCostJ)
	}
}

func (t Totals) plus(o Totals) Totals {
	return Totals{t.EnergyJ + o.EnergyJ, t.GCCostJ + o.GCCostJ, t.Cycles + o.Cycles}
}
