package recording

import (
	"encoding/binary"
	"slices"
	"time"
)

const (
	kindProfiling kind = 80 + iota
	kindLocation
	kindStackSamples
)

// Profiling says how stacks were sampled. A recording without it has no
// profile.
type Profiling struct {
	// Period is the CPU time of a thread from one sample to the next.
	Period time.Duration `json:"period_ns"`
	// Callers is clear for a program without frame pointers, whose samples
	// name only the function that was running.
	Callers bool `json:"callers"`
	// Kernel is set when time in system calls and page faults was sampled too.
	Kernel bool `json:"kernel"`
}

func (Profiling) kind() kind { return kindProfiling }

// A Location is a place in the program's code. What is not Go code has a
// location with a name in square brackets, such as "[kernel]".
type Location struct {
	// ID is unique in the recording.
	ID uint32 `json:"id"`
	// Frames starts with the innermost function. All but the last are inlined.
	Frames []Frame `json:"frames"`
}

func (Location) kind() kind { return kindLocation }

// A Frame is a function and a line in it.
type Frame struct {
	Function string `json:"function"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}

// A StackSample stands for the CPU time that a thread used up to an instant.
type StackSample struct {
	At          Time
	Used        time.Duration
	CPU, Thread int32
	// Stack holds the IDs of locations, innermost first.
	Stack []uint32
}

// StackSamples is a batch of samples with rising At, none of which is earlier
// than a sample of an earlier batch.
type StackSamples []StackSample

func (StackSamples) kind() kind { return kindStackSamples }

func (s StackSamples) appendRecord(b []byte) []byte {
	b = binary.AppendUvarint(b, uint64(len(s)))
	var last StackSample
	for _, x := range s {
		b = binary.AppendVarint(b, int64(x.At-last.At))
		b = binary.AppendVarint(b, int64(x.Used-last.Used))
		b = binary.AppendVarint(b, int64(x.CPU))
		b = binary.AppendVarint(b, int64(x.Thread-last.Thread))
		b = binary.AppendUvarint(b, uint64(len(x.Stack)))
		for _, id := range x.Stack {
			b = binary.AppendUvarint(b, uint64(id))
		}
		last = x
	}
	return b
}

func (s *StackSamples) readRecord(d *decoder) {
	n := d.count()
	out := slices.Grow((*s)[:0], n)[:n]
	var last StackSample
	for i := range out {
		last.At += Time(d.varint())
		last.Used += time.Duration(d.varint())
		last.CPU = int32(d.varint())
		last.Thread += int32(d.varint())
		last.Stack = out[i].Stack[:0]
		for range d.count() {
			last.Stack = append(last.Stack, uint32(d.uvarint()))
		}
		out[i] = last
	}
	*s = out
}
