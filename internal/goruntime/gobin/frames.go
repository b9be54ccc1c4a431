//go:build linux

package gobin

import "leadfoot/recording"

// Offsets within the runtime's _func record of what a traceback needs.
const (
	recordPCSP   = 16
	recordPCLine = 24
)

// A Symbolizer names the code at an address.
type Symbolizer struct{ f *File }

// Symbolizer returns a symbolizer that is valid until the file is closed. It knows of
// inlined functions unless [File.CheckInlining] fails.
func (f *File) Symbolizer() Symbolizer { return Symbolizer{f} }

// Frames returns the function at pc and then those that it is inlined into, or
// nil outside Go code. For a return address, pass the address before it.
func (s Symbolizer) Frames(pc uint64) []recording.Frame {
	fn, ok := s.f.FuncAt(pc)
	if !ok {
		return nil
	}
	gofunc, _ := s.f.gofunc()
	tree := s.f.inlineTree(fn, gofunc)
	var frames []recording.Frame
	// A call's parent comes before it in the tree, which ends the walk.
	for limit := tree.room(); ; {
		i := s.f.valueAt(tree.indexes, fn, pc)
		if i < 0 || i >= limit {
			return append(frames, s.frame(fn.Name, fn, pc))
		}
		name, parent := tree.call(i)
		frames = append(frames, s.frame(string(cString(s.f.pcln.funcnametab, name)), fn, pc))
		pc, limit = fn.Entry+parent, i
	}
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
