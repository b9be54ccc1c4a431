package recording

import (
	"encoding/binary"
	"math/bits"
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
	n := d.count()
	out := slices.Grow((*s)[:0], n)[:n]
	last, step := new(Sample), Time(0)
	for i := 0; i < n; i++ {
		step += Time(d.varint())
		window, x := d.varint(), &out[i]
		x.End, x.Window, x.Clipped = last.End+step, last.Window+time.Duration(window>>1), window&1 != 0
		x.Raw = last.Raw + d.varint()
		x.Aux = last.Aux + d.varint()
		i += d.steadySamples(out[i:], &step)
		last = &out[i]
	}
	*s = out
}

// steadySamples is the quick way through the records of a fast meter, whose
// times change by a byte and whose readings by up to four. It fills out from the
// second element on, and returns how many it read.
func (d *decoder) steadySamples(out Samples, lastStep *Time) int {
	const longest = 1 + 1 + 4 + 4
	rest, at, step := d.rest, 0, *lastStep
	i := 1
	for ; i < len(out) && at+longest <= len(rest); i++ {
		b := (*[longest]byte)(rest[at:])
		// Both readings come from one word, without branches, which noise would
		// defeat. A varint ends with the first byte whose top bit is clear.
		word := binary.LittleEndian.Uint64(b[2:])
		ends := ^word & 0x8080808080808080
		later := ends & (ends - 1)
		first, both := bits.TrailingZeros64(ends)+1, bits.TrailingZeros64(later)+1
		if b[0]|b[1] >= 0x80 || first > 32 || both-first > 32 {
			break
		}
		at += 2 + both>>3
		// Give each a half of the word, and close up its groups of seven bits.
		word &= later ^ (later - 1)
		word = word&(ends^(ends-1)) | word>>(first&63)<<32
		word = word&0x007f007f007f007f | word&0x7f007f007f007f00>>1
		word = word&0x00003fff00003fff | word&0x3fff00003fff0000>>2

		var window int64
		if b[0]|b[1] != 0 {
			step += Time(unzigzag(uint64(b[0])))
			window = unzigzag(uint64(b[1]))
		}
		last, x := &out[i-1], &out[i]
		x.End, x.Window, x.Clipped = last.End+step, last.Window+time.Duration(window>>1), window&1 != 0
		x.Raw, x.Aux = last.Raw+unzigzag(word&0xffffffff), last.Aux+unzigzag(word>>32)
	}
	d.rest, *lastStep = rest[at:], step
	return i - 1
}

// A Gap is a stretch for which the meter gave no reading that can be trusted.
type Gap struct {
	Start  Time   `json:"start_ns"`
	End    Time   `json:"end_ns"`
	Reason string `json:"reason"`
}

func (Gap) kind() kind { return kindGap }
