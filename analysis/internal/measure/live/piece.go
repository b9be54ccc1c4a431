package live

import (
	"bytes"
	"io"
	"math/bits"
	"time"

	"leadfoot/analysis/internal/measure"
	"leadfoot/recording"
)

// The last digits of a time stamp are chance, and would be most of a piece's bytes. A sample's times are
// rounded to no more than one of sampleSteps parts of their length, and a slice's to sliceStep.
const (
	sampleSteps = 32
	sliceStep   = 1024
)

// rounded rounds x to the largest power of two that is within step.
func rounded[T ~int64](x, step T) T {
	if step <= 1 {
		return x
	}
	unit := T(1) << (bits.Len64(uint64(step)) - 1)
	return (x + unit/2) &^ (unit - 1)
}

// storeEvery is how often a piece's file is written to.
const storeEvery = 5 * time.Second

// A piece is a recording that is being made, in memory and perhaps also in a file.
type piece struct {
	start recording.Time
	meter *recording.Meter

	writer *recording.Writer
	data   bytes.Buffer
	// encoded is the size before compression of the events in data.
	encoded int
	// file is nil unless the piece is kept. It has the first kept bytes of data, unless a write has failed.
	file     io.WriteCloser
	kept     int
	failed   bool
	storedAt recording.Time

	cycles int64
	// charged is what the analyser found when the piece had chargedSize.
	charged     measure.Sums
	chargedSize int
	// laterJ is the plain sum of the samples that came after that.
	laterJ float64
	// work is the [workOf] all cycles that ended while the meter was there, and chargedWork that of those
	// that were charged.
	work, chargedWork time.Duration
	lastSample        recording.Time
	// sampled is set by each sample.
	sampled bool
}

func newPiece(h recording.Header) (p *piece, err error) {
	p = &piece{start: h.CreatedAt, meter: h.Meter}
	p.writer, err = recording.NewManualWriter(&p.data, h)
	return p, err
}

func (p *piece) write(e recording.Event) { p.writer.Write(e) }

func (p *piece) size() int { return p.encoded + p.writer.Buffered() }

// add writes an event and counts it.
func (p *piece) add(e recording.Event) {
	p.write(e)
	switch e := e.(type) {
	case recording.Samples:
		for _, s := range e {
			length := s.End.Sub(max(p.start, p.lastSample))
			if length > p.longestSilence() {
				length = s.Window
			}
			// A reading that is not a number compares as false.
			if joules := p.meter.Watts(s) * max(0, length).Seconds(); joules > 0 && !s.Clipped {
				p.laterJ += joules
			}
			p.lastSample, p.sampled = s.End, true
		}
	case recording.Cycle:
		if p.cycles++; p.meter != nil && e.End.Sub(p.lastSample) < p.longestSilence() {
			p.work += workOf(e)
		}
	case recording.Missed:
		p.cycles += e.Count
	}
}

func (p *piece) longestSilence() time.Duration { return max(time.Second, 2*p.meter.Period) }

// workOf is a time to which the cost of a cycle is roughly in proportion.
func workOf(c recording.Cycle) time.Duration {
	if w := c.Work; w != nil {
		return max(0, w.Assist+w.Background+w.Idle)
	}
	return max(0, c.End.Sub(c.Start()))
}

func (p *piece) totals() Totals {
	t := Totals{p.charged.EnergyJ + p.laterJ, p.charged.GCCostJ, p.cycles}
	if p.chargedWork > 0 {
		t.GCCostJ *= float64(p.work) / float64(p.chargedWork)
	}
	return t
}

// needsCharging keeps the work of charging a piece to two or three times that of doing it once. A piece that
// is most of the totals is charged more often, because the error of its estimate is theirs.
func (p *piece) needsCharging(earlier Totals) bool {
	grown := p.size() > 2*p.chargedSize || p.cycles > earlier.Cycles && 3*p.size() > 4*p.chargedSize
	// While little has been counted and charging is cheap, next to nothing is left to the estimate.
	isEarly := p.size() < mostPieceBytes/4 && 10*p.cycles > earlier.Cycles && 20*p.work > 21*p.chargedWork
	return p.meter != nil && (grown || isEarly || p.work > 2*p.chargedWork)
}

func (p *piece) storeIfDue(now recording.Time) error {
	if now.Sub(p.storedAt) < storeEvery {
		return nil
	}
	return p.store(now)
}

// store compresses the new events, and adds them to the file.
func (p *piece) store(now recording.Time) error {
	p.encoded, p.storedAt = p.size(), now
	err := p.writer.Flush()
	if p.file != nil && !p.failed {
		_, fileErr := p.file.Write(p.data.Bytes()[p.kept:])
		p.kept, p.failed = p.data.Len(), fileErr != nil
	}
	return err
}

// charge has the analyser charge the piece as if it ended now.
func (p *piece) charge(now recording.Time) error {
	if err := p.store(now); err != nil {
		return err
	}
	defer p.data.Truncate(p.data.Len())
	p.write(recording.Exit{At: now})
	if err := p.writer.Flush(); err != nil {
		return err
	}
	return p.analyse()
}

func (p *piece) close(exit recording.Exit) error {
	p.write(exit)
	err := p.store(exit.At)
	if p.file != nil {
		_ = p.file.Close() // The file reports its own errors.
	}
	if err != nil || p.meter == nil {
		return err
	}
	return p.analyse()
}

func (p *piece) analyse() error {
	f, err := recording.NewFile(bytes.NewReader(p.data.Bytes()), int64(p.data.Len()))
	if err != nil {
		return err
	}
	sums, err := measure.ReadSums(f)
	if err != nil {
		return err
	}
	p.charged, p.chargedSize, p.chargedWork, p.laterJ = sums, p.size(), p.work, 0
	return nil
}
