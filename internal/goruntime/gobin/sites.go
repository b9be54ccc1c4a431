//go:build linux

package gobin

import (
	"fmt"
	"strings"
)

// A Site is an instruction that can take a probe.
type Site struct {
	Addr uint64
	// Emulated is set if the kernel emulates the instruction. Any other it steps,
	// which costs a second trap.
	Emulated bool
}

// A CallSite is a call, and the instruction that it returns to.
type CallSite struct {
	Before, After Site
	// Callee is empty for a call through a register.
	Callee string
}

// Sites are the places in a function that can be probed. The stack pointer is
// the same at Entry and at each of Returns.
type Sites struct {
	Entry   Site
	Returns []Site
	Calls   []CallSite
	// Loops is set if Entry is also the head of a loop, as it can be in a
	// function without a frame.
	Loops bool
}

// Sites decodes a whole function of amd64 or arm64. A probe inside an
// instruction corrupts the program, so it fails unless the decoding agrees with
// every boundary that the function's branches and its line table show.
func (f *File) Sites(fn Func) (s Sites, err error) {
	if s.Entry, err = f.EntrySite(fn); err != nil {
		return s, err
	}
	entry := s.Entry.Addr
	starts, boundaries := map[uint64]bool{}, []uint64{entry}
	end := fn.Entry
	for from, to := range f.steps(le.Uint32(f.record(fn.index)[recordPCLine:]), fn) {
		boundaries, end = append(boundaries, from.pc), to
	}
	for pc := fn.Entry; pc < end; {
		fl := f.flowAt(pc)
		if fl.kind == flowInvalid || fl.next <= pc {
			return s, f.undecodable(fn)
		}
		starts[pc] = true
		switch within := fl.target >= fn.Entry && fl.target < end; {
		case fl.kind == flowReturn:
			if f.Symbolizer().StackUsed(pc) != 0 {
				return s, f.undecodable(fn)
			}
			s.Returns = append(s.Returns, f.site(pc))
		case fl.kind == flowCall && fl.next < end:
			callee, _ := f.FuncAt(fl.target)
			s.Calls = append(s.Calls, CallSite{f.site(pc), f.site(fl.next), callee.Name})
		case within:
			s.Loops = s.Loops || fl.target == entry && fl.kind != flowCall
			boundaries = append(boundaries, fl.target)
		}
		pc = fl.next
	}
	for _, pc := range boundaries {
		if !starts[pc] {
			return s, f.undecodable(fn)
		}
	}
	return s, nil
}

// EntrySite returns [File.ProbeSite] as a site.
func (f *File) EntrySite(fn Func) (Site, error) {
	addr, err := f.ProbeSite(fn)
	return f.site(addr), err
}

func (f *File) undecodable(fn Func) error {
	return fmt.Errorf("%s holds instructions that cannot be decoded, so it is not safe to probe; "+
		"on amd64, build with GOAMD64=v1", fn.Name)
}

const pushBP = 0x55

// FrameFirst reports whether the code is amd64's up to Go 1.20, where a function makes its whole
// frame and then saves the frame pointer in it. Later releases begin by pushing that pointer.
func (f *File) FrameFirst() bool {
	witness, _ := f.Func("runtime.gcStart")
	site, _ := f.stackCheck(witness)
	code := f.Bytes(site, 1)
	return f.Arch == "amd64" && len(code) == 1 && code[0] != pushBP
}

func (f *File) site(pc uint64) Site {
	kind := f.flowAt(pc).kind
	if f.Arch == "amd64" {
		code := f.Bytes(pc, 1)
		return Site{pc, len(code) == 1 && code[0] == pushBP || kind == flowCall || kind == flowJump}
	}
	return Site{pc, kind != flowNext}
}

// Assembly reports whether fn was written in assembly, and so need not keep to
// Go's use of registers.
func (f *File) Assembly(fn Func) bool {
	return strings.HasSuffix(f.Symbolizer().frame(fn.Name, fn, fn.Entry).File, ".s")
}
