package recording

import (
	"encoding/binary"
	"slices"
	"time"
)

const (
	kindSamples kind = 32 + iota
	kindGap
	kindMeterClock
)

// A Sample is the mean of a meter's input over the Window that closes at End.
// [Meter.Watts] gives its value.
type Sample struct {
	End    Time
	Window time.Duration
	// Raw is the current or power channel in the meter's own counts, and Aux
	// the second channel, if the [Meter] names one.
	Raw, Aux int64
	// Clipped marks a reading at the limit of the meter's range.
	Clipped bool
}

// Samples is a batch of readings with rising End, each a separate conversion.
// Windows need not touch: time between them that no [Gap] covers is the
// meter's ordinary dead time.
type Samples []Sample

func (Samples) kind() kind { return kindSamples }

// Each field is stored as its change from the sample before, and time as the
// change of the step, so that a steady meter compresses to its noise.
func (s Samples) appendRecord(b []byte) []byte {
	b = binary.AppendUvarint(b, uint64(len(s)))
	var last Sample
	var lastStep Time
	for _, x := range s {
		step := x.End - last.End
		window := int64(x.Window-last.Window) << 1
		if x.Clipped {
			window |= 1
		}
		b = binary.AppendVarint(b, int64(step-lastStep))
		b = binary.AppendVarint(b, window)
		b = binary.AppendVarint(b, x.Raw-last.Raw)
		b = binary.AppendVarint(b, x.Aux-last.Aux)
		last, lastStep = x, step
	}
	return b
}

func (s *Samples) readRecord(d *decoder) {
	n := d.count()
	out := slices.Grow((*s)[:0], n)[:n]
	var last Sample
	var step Time
	for i := range out {
		step += Time(d.varint())
		window := d.varint()
		last.End += step
		last.Window += time.Duration(window >> 1)
		last.Clipped = window&1 != 0
		last.Raw += d.varint()
		last.Aux += d.varint()
		out[i] = last
	}
	*s = out
}

// A Gap is a stretch for which the meter gave no reading that can be trusted.
type Gap struct {
	Start  Time   `json:"start_ns"`
	End    Time   `json:"end_ns"`
	Reason string `json:"reason"`
}

func (Gap) kind() kind { return kindGap }
