package recording

import "encoding/binary"

const kindAllocations kind = 88

// An Allocation is what the program allocated on the heap from one call stack.
type Allocation struct {
	// Bytes is an estimate, which rests on so many Samples.
	Bytes, Samples int64
	// Stack holds the IDs of locations, innermost first. The first is in the runtime's
	// allocator. It is empty for bytes that the runtime counted and no sample explains.
	Stack []uint32
}

// Allocations is a batch that adds to the batches before it. A recording has at least
// one, which may be empty, if allocations were sampled.
type Allocations []Allocation

func (Allocations) kind() kind { return kindAllocations }

func (a Allocations) appendRecord(b []byte) []byte {
	b = binary.AppendUvarint(b, uint64(len(a)))
	for _, x := range a {
		b = binary.AppendVarint(b, x.Bytes)
		b = binary.AppendVarint(b, x.Samples)
		b = binary.AppendUvarint(b, uint64(len(x.Stack)))
		for _, id := range x.Stack {
			b = binary.AppendUvarint(b, uint64(id))
		}
	}
	return b
}

func (a *Allocations) readRecord(d *decoder) {
	*a = make(Allocations, d.count())
	for i := range *a {
		x := &(*a)[i]
		x.Bytes, x.Samples = d.varint(), d.varint()
		for range d.count() {
			x.Stack = append(x.Stack, uint32(d.uvarint()))
		}
	}
}
