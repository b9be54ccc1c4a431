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
	var end, step Time
	var window time.Duration
	var raw, aux int64
	for i := range s {
		x := &s[i]
		flagged := int64(x.Window-window) << 1
		if x.Clipped {
			flagged |= 1
		}
		b = binary.AppendVarint(b, int64(x.End-end-step))
		b = binary.AppendVarint(b, flagged)
		b = binary.AppendVarint(b, x.Raw-raw)
		b = binary.AppendVarint(b, x.Aux-aux)
		end, step, window, raw, aux = x.End, x.End-end, x.Window, x.Raw, x.Aux
	}
	return b
}

func (s *Samples) readRecord(d *decoder) {
	const fields, atOnce = 4, 64
	n := d.count()
	*s = slices.Grow((*s)[:0], n)[:n]
	var changes [fields * atOnce]int64
	var end, step, window, raw, aux int64
	for rest := *s; len(rest) > 0; {
		part := rest[:min(len(rest), atOnce)]
		d.varints(changes[:fields*len(part)])
		for i := range part {
			c, x := (*[fields]int64)(changes[fields*i:]), &part[i]
			step += c[0]
			end, window, raw, aux = end+step, window+c[1]>>1, raw+c[2], aux+c[3]
			x.End, x.Window, x.Raw, x.Aux, x.Clipped = Time(end), time.Duration(window), raw, aux, c[1]&1 != 0
		}
		rest = rest[len(part):]
	}
}

// A Gap is a stretch for which the meter gave no reading that can be trusted.
type Gap struct {
	Start  Time   `json:"start_ns"`
	End    Time   `json:"end_ns"`
	Reason string `json:"reason"`
}

func (Gap) kind() kind { return kindGap }
