//go:build linux

package gobin

import "iter"

const (
	recordNPCData      = 28
	pcdataInlineIndex  = 2
	funcdataInlineTree = 3
)

// An inlineTree lists the calls that were inlined into one function.
type inlineTree struct {
	format *format
	// indexes is the offset of the table that gives the call of each address, or zero if nothing was inlined.
	indexes uint32
	// calls runs to the end of its segment.
	calls []byte
}

// inlineTree returns a function's tree, given the address that the offsets of trees count from.
func (f *File) inlineTree(fn Func, gofunc uint64) inlineTree {
	tree, record, size := inlineTree{format: &f.pcln.format}, f.record(fn.index), f.pcln.recordSize
	tables := uint64(le.Uint32(record[recordNPCData:]))
	slot := tail(record, size+4*(tables+funcdataInlineTree))
	if tables <= pcdataInlineIndex || record[size-1] <= funcdataInlineTree || len(slot) < 4 ||
		le.Uint32(slot) == ^uint32(0) {
		return tree
	}
	tree.indexes = le.Uint32(record[size+4*pcdataInlineIndex:])
	if gofunc != 0 {
		tree.calls = f.from(gofunc + uint64(le.Uint32(slot)))
	}
	return tree
}

// room returns how many calls can be read.
func (t inlineTree) room() int64 { return int64(len(t.calls)) / t.format.callSize }

// call returns the offset of a call's name among the names, and of its caller's instruction in the function.
func (t inlineTree) call(i int64) (name uint32, parent uint64) {
	b := t.calls[i*t.format.callSize:]
	return le.Uint32(b[t.format.callName:]), uint64(le.Uint32(b[t.format.callParent:]))
}

// callsIn returns how many calls a function's tree has.
func (f *File) callsIn(fn Func, tree inlineTree) (n int64) {
	for s := range f.steps(tree.indexes, fn) {
		n = max(n, s.value+1)
	}
	return n
}

// findGofunc finds the word of the module data that the offsets of inline trees count from.
// Its place changes between releases, so it is taken to be the first that makes sense of some trees.
func (f *File) findGofunc() (uint64, error) {
	const enoughWitnesses, wordsTried = 16, 24
	var witnesses []Func
	for fn := range f.Funcs() {
		if f.inlineTree(fn, 0).indexes != 0 {
			witnesses = append(witnesses, fn)
		}
		if len(witnesses) == enoughWitnesses {
			break
		}
	}
	if len(witnesses) == 0 {
		return 0, nil
	}
	for i := range wordsTried {
		if gofunc := f.moduleWord(moduleEnoptrbss + i); f.treesMakeSense(witnesses, gofunc) {
			return gofunc, nil
		}
	}
	return 0, f.unknown("its tables of inlined functions cannot be found; build it with Go 1.19 to 1.27, " +
		"or update Leadfoot")
}

// treesMakeSense reports whether each call has a whole name, and a caller in its function.
func (f *File) treesMakeSense(witnesses []Func, gofunc uint64) (named bool) {
	for _, fn := range witnesses {
		tree := f.inlineTree(fn, gofunc)
		n := f.callsIn(fn, tree)
		if n > tree.room() {
			return false
		}
		for i := range n {
			name, parent := tree.call(i)
			before := tail(f.pcln.funcnametab, uint64(name)-1)
			if parent >= fn.End-fn.Entry || name != 0 && (len(before) < 2 || before[0] != 0 || before[1] == 0) {
				return false
			}
			named = named || name != 0
		}
	}
	return named
}

// CheckInlining returns a [*LayoutError] if it cannot be told which functions were inlined where.
func (f *File) CheckInlining() error {
	_, err := f.gofunc()
	return err
}

// Inlined yields the name of each function whose code was copied into fn, some
// of them more than once.
func (f *File) Inlined(fn Func) iter.Seq[string] {
	return func(yield func(string) bool) {
		gofunc, _ := f.gofunc()
		tree := f.inlineTree(fn, gofunc)
		for i := range min(f.callsIn(fn, tree), tree.room()) {
			if name, _ := tree.call(i); !yield(string(cString(f.pcln.funcnametab, name))) {
				return
			}
		}
	}
}
