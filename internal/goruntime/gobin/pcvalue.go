//go:build linux

package gobin

import (
	"encoding/binary"
	"iter"
)

// A step is a value in one of a function's tables, and where it starts to hold.
type step struct {
	pc    uint64
	value int64
}

// steps yields each step of a table and the address at which it ends. A table
// is pairs of a change of value and a length of code, and ends with a change of
// zero after the first.
func (f *File) steps(table uint32, fn Func) iter.Seq2[step, uint64] {
	return func(yield func(step, uint64) bool) {
		b := tail(f.pcln.pctab, uint64(table))
		for s := (step{fn.Entry, -1}); table != 0 && s.pc < fn.End; {
			change, n := binary.Varint(b)
			if n <= 0 || change == 0 && s.pc != fn.Entry {
				return
			}
			length, m := binary.Uvarint(b[n:])
			end := min(fn.End, s.pc+length*f.pcln.quantum)
			if s.value += change; m <= 0 || !yield(s, end) {
				return
			}
			b, s.pc = b[n+m:], end
		}
	}
}

// valueAt looks pc up in one of a function's tables, and returns -1 if it has
// no entry.
func (f *File) valueAt(table uint32, fn Func, pc uint64) int64 {
	for s, end := range f.steps(table, fn) {
		if pc < end {
			return s.value
		}
	}
	return -1
}
