//go:build linux

package gcstate

import (
	"bytes"
	"fmt"
	"slices"

	"leadfoot/internal/goruntime/gobin"
)

// SizeClasses is the number of the runtime's size classes. Class 0 is for large objects,
// and each of the others is for small objects of one size.
const SizeClasses = 68

// An Allocator holds the link-time addresses at which allocation can be observed.
type Allocator struct {
	// Refill runs when a processor has used up its span of small objects of one class.
	// Its second argument is twice the class, plus one for objects without pointers.
	Refill uint64
	// Large runs for each large object. Its second argument is the size.
	Large uint64
	// Sizes holds the size of the objects of each class.
	Sizes [SizeClasses]int64

	// stats is memstats.heapStats. It has three generations of so many bytes each, and
	// then the number of the one that is being written.
	stats, generationBytes uint64
}

// A generation of the heap's statistics ends with the bytes and the count of large objects
// allocated, a count for each class, and the same again for objects freed. Before them come
// six words, or seven up to Go 1.24.
const (
	countsBytes        = 2 * 8 * (2 + SizeClasses)
	shortestGeneration = 6*8 + countsBytes
	longestGeneration  = 7*8 + countsBytes
)

// All heap objects have their memory from one of these two functions.
const refillFunc, largeFunc = "runtime.(*mcache).refill", "runtime.(*mcache).allocLarge"

// DecodeAllocator finds the allocator's slow paths and its statistics in a 64-bit program.
func DecodeAllocator(f *gobin.File) (a Allocator, err error) {
	for _, name := range []string{refillFunc, largeFunc} {
		for _, holder := range holdersOf(f, name) {
			if holder.Name != name {
				return a, fmt.Errorf("%s was inlined into %s, where it cannot be sampled", name, holder.Name)
			}
		}
	}
	if a.Refill, err = entrySite(f, refillFunc); err != nil {
		return a, err
	}
	if a.Large, err = entrySite(f, largeFunc); err != nil {
		return a, err
	}
	// The statistics are followed by two words, the memory of stacks, and then the memory
	// of spans and of caches, whose addresses the heap takes when it is set up.
	setup, forLarge := codeOf(f, "runtime.(*mheap).init"), codeOf(f, largeFunc)
	a.stats = codeOf(f, refillFunc).only(gobin.Address, func(addr uint64) bool {
		for _, size := range []uint64{shortestGeneration, longestGeneration} {
			spans := addr + 3*size + 24
			if forLarge.reads(addr, 8) && setup.reads(spans, 8) && setup.reads(spans+8, 8) {
				a.generationBytes = size
				return true
			}
		}
		return false
	})
	if a.stats == 0 {
		return a, unverified("the counts of allocated objects")
	}
	const largestSmall = 32 << 10
	// Go 1.19 sets a span up where it allocates it.
	spanSetup := slices.Concat(codeOf(f, "runtime.(*mheap).initSpan"), codeOf(f, "runtime.(*mheap).allocSpan"))
	table := f.Bytes(spanSetup.only(gobin.Address, func(addr uint64) bool {
		b := f.Bytes(addr, 2*SizeClasses)
		return bytes.HasPrefix(b, []byte{0, 0, 8, 0, 16, 0}) && le.Uint16(b[len(b)-2:]) == largestSmall
	}), 2*SizeClasses)
	if table == nil {
		return a, unverified("the table of size classes")
	}
	for class := range a.Sizes {
		a.Sizes[class] = int64(le.Uint16(table[2*class:]))
	}
	return a, nil
}

// entrySite returns the instruction of a function at which its arguments are in their registers.
func entrySite(f *gobin.File, name string) (uint64, error) {
	fn, ok := f.Func(name)
	if !ok {
		return 0, unverified("the function " + name)
	}
	return f.ProbeSite(fn)
}

// SpanBytes returns the size of a span of small objects of a class: the fewest pages of
// which the objects waste no more than an eighth.
func (a *Allocator) SpanBytes(class int) int64 {
	const page = 8 << 10
	n := int64(page)
	for n%a.Sizes[class] > n/8 {
		n += page
	}
	return n
}

// Allocated is what a program has allocated, as its runtime has counted it. The runtime
// counts small objects when it gives up their span.
type Allocated struct {
	// Bytes is by size class.
	Bytes        [SizeClasses]int64
	LargeObjects int64
}

// ReadAllocated brings counts up to date, or leaves them if the runtime is just moving its own.
func (m *Memory) ReadAllocated(a *Allocator, counts *Allocated) error {
	var buffer [3*longestGeneration + 4]byte
	stats := buffer[:3*a.generationBytes+4]
	if err := m.read(stats, a.stats); err != nil {
		return err
	}
	generation := func(i uint32) []byte { return stats[uint64(i%3)*a.generationBytes:][:a.generationBytes] }
	// When the program reads its own statistics, it adds the generation after the current
	// one to the third, and then clears it. Meanwhile the sum would be too high.
	current := le.Uint32(stats[len(stats)-4:])
	if slices.Max(generation(current+1)) != 0 {
		return nil
	}
	var sums Allocated
	for i := range uint32(3) {
		allocated := generation(i)[a.generationBytes-countsBytes:]
		sums.Bytes[0] += int64(le.Uint64(allocated))
		sums.LargeObjects += int64(le.Uint64(allocated[8:]))
		for class := 1; class < SizeClasses; class++ {
			sums.Bytes[class] += int64(le.Uint64(allocated[8*(2+class):])) * a.Sizes[class]
		}
	}
	// It can also be too low, if the runtime did all that while we read.
	for class, sum := range sums.Bytes {
		counts.Bytes[class] = max(counts.Bytes[class], sum)
	}
	counts.LargeObjects = max(counts.LargeObjects, sums.LargeObjects)
	return nil
}
