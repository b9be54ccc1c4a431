// Package iio reads a converter through the kernel's Industrial I/O buffer, in
// which the kernel does the sampling and stamps each scan.
package iio

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

// An element is one channel's place in a scan.
type element struct {
	index             int
	bigEndian, signed bool
	bits, size, shift int
	offset            int
}

var typeSyntax = regexp.MustCompile(`^(be|le):([su])(\d{1,2})/(8|16|32|64)(?:>>(\d{1,2}))?$`)

// parseElement reads a channel's type, such as "le:s12/16>>4".
func parseElement(text string) (element, error) {
	if m := typeSyntax.FindStringSubmatch(text); m != nil {
		number := func(digits string) int {
			n, _ := strconv.Atoi(digits) // The pattern allows only digits, or nothing.
			return n
		}
		e := element{bigEndian: m[1] == "be", signed: m[2] == "s", bits: number(m[3]), size: number(m[4]) / 8,
			shift: number(m[5])}
		if e.bits > 0 && e.bits+e.shift <= 8*e.size {
			return e, nil
		}
	}
	return element{}, fmt.Errorf("its type %q is not one whole number", text)
}

// arrange sets the elements' offsets and returns a scan's size. They come in the
// order of their indexes, each aligned to its size, and the whole to the largest.
func arrange(elements []*element) int {
	slices.SortFunc(elements, func(a, b *element) int { return cmp.Compare(a.index, b.index) })
	size, largest := 0, 1
	for _, e := range elements {
		e.offset = (size + e.size - 1) / e.size * e.size
		size, largest = e.offset+e.size, max(largest, e.size)
	}
	return (size + largest - 1) / largest * largest
}

func (e *element) value(scan []byte) int64 {
	var word uint64
	for i, b := range scan[e.offset:][:e.size] {
		if e.bigEndian {
			i = e.size - 1 - i
		}
		word |= uint64(b) << (8 * i)
	}
	word = word >> e.shift << (64 - e.bits)
	if e.signed {
		return int64(word) >> (64 - e.bits)
	}
	return int64(word >> (64 - e.bits))
}

// top returns the largest value.
func (e *element) top() int64 {
	if e.signed {
		return int64(^uint64(0) >> (65 - e.bits))
	}
	return int64(^uint64(0) >> (64 - min(e.bits, 63)))
}

func (e *element) clipped(value int64) bool { return value >= e.top() || value < -e.top() }
