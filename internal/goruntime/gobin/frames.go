//go:build linux

package gobin

import "leadfoot/recording"

// Where the runtime keeps what a traceback needs, from Go 1.20 to 1.26.
const (
	recordPCSP      = 16
	recordPCLine    = 24
	recordNPCData   = 28
	recordNFuncData = 43

	pcdataInlineIndex  = 2
	funcdataInlineTree = 3
	moduleGofunc       = 40

	inlinedCallSize   = 16
	inlinedCallName   = 4
	inlinedCallParent = 8
)

// A Symbolizer names the code at an address.
type Symbolizer struct {
	f *File
	// gofunc is the address that the offsets of inline trees count from.
	gofunc uint64
}

// Symbolizer returns a symbolizer that is valid until the file is closed.
func (f *File) Symbolizer() Symbolizer { return Symbolizer{f, f.moduleWord(moduleGofunc)} }

// Frames returns the function at pc and then those that it is inlined into, or
// nil outside Go code. For a return address, pass the address before it.
func (s Symbolizer) Frames(pc uint64) []recording.Frame {
	fn, ok := s.f.FuncAt(pc)
	if !ok {
		return nil
	}
	record := s.f.record(fn.index)
	indexes, tree := s.inlineTree(record)
	var frames []recording.Frame
	// A call's parent comes before it in the tree, which ends the walk.
	for limit := int64(len(tree) / inlinedCallSize); ; {
		i := s.f.valueAt(indexes, fn, pc)
		if i < 0 || i >= limit {
			return append(frames, s.frame(fn.Name, fn, pc))
		}
		call := tree[i*inlinedCallSize:]
		name := cString(s.f.pcln.funcnametab, le.Uint32(call[inlinedCallName:]))
		frames = append(frames, s.frame(string(name), fn, pc))
		pc, limit = fn.Entry+uint64(le.Uint32(call[inlinedCallParent:])), i
	}
}

// inlineTree returns the offset of a function's table of indexes into its
// inline tree, and that tree, which is nil if nothing was inlined.
func (s Symbolizer) inlineTree(record []byte) (indexes uint32, tree []byte) {
	tables := uint64(le.Uint32(record[recordNPCData:]))
	slot := tail(record, recordSize+4*(tables+funcdataInlineTree))
	if tables <= pcdataInlineIndex || record[recordNFuncData] <= funcdataInlineTree || len(slot) < 4 ||
		le.Uint32(slot) == ^uint32(0) {
		return 0, nil
	}
	return le.Uint32(record[recordSize+4*pcdataInlineIndex:]), s.f.from(s.gofunc + uint64(le.Uint32(slot)))
}

func (s Symbolizer) frame(name string, fn Func, pc uint64) recording.Frame {
	record := s.f.record(fn.index)
	frame := recording.Frame{Function: name, Line: int(max(0, s.f.valueAt(le.Uint32(record[recordPCLine:]), fn, pc)))}
	if file := s.f.valueAt(le.Uint32(record[recordPCFile:]), fn, pc); file >= 0 {
		if slot := tail(s.f.pcln.cutab, 4*(uint64(le.Uint32(record[recordCUOffset:]))+uint64(file))); len(slot) >= 4 {
			frame.File = string(cString(s.f.pcln.filetab, le.Uint32(slot)))
		}
	}
	return frame
}

// StackUsed returns how many bytes the function at pc has put on the stack by
// then, or -1 outside Go code.
func (s Symbolizer) StackUsed(pc uint64) int64 {
	fn, ok := s.f.FuncAt(pc)
	if !ok {
		return -1
	}
	return s.f.valueAt(le.Uint32(s.f.record(fn.index)[recordPCSP:]), fn, pc)
}
