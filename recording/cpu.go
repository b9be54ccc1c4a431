package recording

import (
	"encoding/binary"
	"slices"
	"time"
)

const (
	kindSlices kind = 48 + iota
	kindLoad
	kindCounters
	kindThread
)

// A Slice is a stretch in which one of the command's threads ran on a CPU. A
// long turn may be cut into several slices that touch.
type Slice struct {
	Start, End  Time
	CPU, Thread int32
}

// Slices is a batch of slices with rising Start, none of which starts before a
// slice of an earlier batch. A recording has none where perf is forbidden.
type Slices []Slice

func (Slices) kind() kind { return kindSlices }

func (s Slices) appendRecord(b []byte) []byte {
	b = binary.AppendUvarint(b, uint64(len(s)))
	var last Slice
	for _, x := range s {
		b = binary.AppendVarint(b, int64(x.Start-last.Start))
		b = binary.AppendVarint(b, int64(x.End-x.Start))
		b = binary.AppendVarint(b, int64(x.CPU))
		b = binary.AppendVarint(b, int64(x.Thread-last.Thread))
		last = x
	}
	return b
}

func (s *Slices) readRecord(d *decoder) {
	n := d.count()
	out := slices.Grow((*s)[:0], n)[:n]
	var last Slice
	for i := range out {
		last.Start += Time(d.varint())
		last.End = last.Start + Time(d.varint())
		last.CPU = int32(d.varint())
		last.Thread += int32(d.varint())
		out[i] = last
	}
	*s = out
}

// Load is the CPU time used over a stretch, from the kernel's coarse accounts.
// Consecutive loads touch.
type Load struct {
	Start Time `json:"start_ns"`
	End   Time `json:"end_ns"`
	// Program comes from the process's CPU clock, which can be a scheduler
	// tick late for each running thread.
	Program time.Duration `json:"program_ns"`
	// Others is all other work on the machine, Leadfoot's included.
	Others time.Duration `json:"others_ns"`
}

func (Load) kind() kind { return kindLoad }

// Counters holds the program's totals from perf. Nil is not known.
type Counters struct {
	Migrations *int64 `json:"migrations,omitempty"`
	// MarkCycles and MarkInstructions are the hardware's counts for the whole
	// program while a collection was under way.
	MarkCycles       *int64 `json:"mark_cycles,omitempty"`
	MarkInstructions *int64 `json:"mark_instructions,omitempty"`
}

func (Counters) kind() kind { return kindCounters }
