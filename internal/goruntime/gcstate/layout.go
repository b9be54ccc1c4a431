//go:build linux

// Package gcstate finds the collector's variables in a Go executable, and
// reads them from a process.
package gcstate

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"leadfoot/internal/goruntime/gobin"
)

// A Layout holds the link-time addresses of the runtime's variables. Those of
// the second group are zero where the code does not bear them out.
type Layout struct {
	// Stamps is work.tSweepTerm. It is followed by tMark, tMarkTerm, tEnd and
	// pauseNS.
	Stamps uint64
	// Cycles is work.cycles. It is followed by stwprocs and maxprocs.
	Cycles uint64
	// InitTime is runtimeInitTime.
	InitTime uint64

	// Forced is work.userForced.
	Forced uint64
	// Heap is work.heap0. It is followed by heap1 and heap2.
	Heap uint64
	// Goal is gcController.lastHeapGoal.
	Goal uint64
	// MarkTimes is gcController.assistTime. It is followed by the dedicated,
	// fractional and idle times, and by markStartTime.
	MarkTimes uint64
	// Procs is gomaxprocs.
	Procs uint64
	// Settings is gcController.gcPercent. memoryLimit follows it, 8 bytes on.
	Settings uint64

	// Stores holds the instruction that writes each stamp.
	Stores [4]gobin.Ref
}

// The largest distances between the fields of work, and of gcController, that
// are believed. Each struct is read in one piece.
const (
	workReach       = 384
	controllerReach = 256
)

// Decode finds the variables from the instructions that use them. It goes by no
// version number: an address counts only if it is the one place that several
// functions use in the way that they use that variable.
func Decode(f *gobin.File) (Layout, error) {
	var l Layout
	start, termination := codeOf(f, "runtime.gcStart"), codeOf(f, "runtime.gcMarkTermination")
	writers := [4]code{start, closures(f, "runtime.gcStart"), codeOf(f, "runtime.gcMarkDone"), termination}
	l.Stamps = start.afterClock(f).only(gobin.Store, func(addr uint64) bool {
		for i, writer := range writers {
			if !writer.uses(gobin.Store, addr+8*uint64(i), 8) {
				return false
			}
		}
		return writers[2].afterClock(f).uses(gobin.Store, addr+16, 8)
	})
	if l.Stamps == 0 {
		return l, unverified("the four time stamps of a cycle")
	}
	for i, writer := range writers {
		l.Stores[i] = writer[writer.index(gobin.Store, l.Stamps+8*uint64(i))]
	}
	if l.Cycles = findCycles(start, l.Stamps); l.Cycles == 0 {
		return l, unverified("the count of cycles")
	}
	l.InitTime = codeOf(f, "runtime.main").afterClock(f).only(gobin.Store, func(addr uint64) bool {
		return termination.uses(gobin.Load, addr, 8)
	})
	if l.InitTime == 0 {
		return l, unverified("the runtime's start time")
	}
	l.decodeDetails(f, start, termination)
	return l, nil
}

// findCycles finds the count that gcStart raises: atomically, or in Go 1.19 with a load and a store.
func findCycles(start code, stamps uint64) uint64 {
	placed := func(addr uint64) bool { return within(addr+12, stamps, 4) && start.uses(gobin.Store, addr+4, 8) }
	return cmp.Or(
		start.only(gobin.Address, func(addr uint64) bool { return placed(addr) && !start.uses(gobin.Store, addr, 4) }),
		start.only(gobin.Load, func(addr uint64) bool { return placed(addr) && start.uses(gobin.Store, addr, 4) }))
}

// ErrUnverified says that a runtime is not laid out as expected.
var ErrUnverified = errors.New("this Go runtime is laid out in an unknown way")

func unverified(what string) error { return fmt.Errorf("%w: cannot find %s", ErrUnverified, what) }

func (l *Layout) decodeDetails(f *gobin.File, start, termination code) {
	inner := closures(f, "runtime.gcMarkTermination")
	l.Forced = start.only(gobin.Store, func(addr uint64) bool {
		return within(addr, l.Cycles, workReach) && termination.uses(gobin.Load, addr, 1) &&
			start[start.index(gobin.Store, addr)].Size == 1 && !inner.uses(gobin.Store, addr, 1)
	})
	// Up to Go 1.21 there is one more field between the stamps and the sizes.
	for _, addr := range []uint64{l.Stamps + 40, l.Stamps + 48} {
		if start.uses(gobin.Store, addr, 8) && termination.uses(gobin.Store, addr+8, 8) &&
			inner.uses(gobin.Store, addr+16, 8) {
			l.Heap = addr
		}
	}
	workers := codeOf(f, "runtime.gcBgMarkStartWorkers")
	l.Procs = workers.only(gobin.Load, func(addr uint64) bool {
		return start.uses(gobin.Load, addr, 4) && feeds(start, addr, l.Cycles+4)
	})

	// gctrace prints the four times, and an assist adds to the first.
	l.MarkTimes = codeOf(f, "runtime.gcAssistAlloc1").only(gobin.Address, func(addr uint64) bool {
		for at := addr; at < addr+32; at += 8 {
			if !termination.reads(at, 8) {
				return false
			}
		}
		return true
	})
	end := codeOf(f, "runtime.(*gcControllerState).endCycle")
	l.Goal = end.only(gobin.Store, func(addr uint64) bool {
		return within(addr, l.MarkTimes, controllerReach) && end.uses(gobin.Store, addr, 8) &&
			termination.uses(gobin.Load, addr, 8)
	})

	// GOGC is the controller's first field, so its address is also the receiver's.
	trigger, commit := codeOf(f, "runtime.gcTrigger.test"), codeOf(f, "runtime.gcControllerCommit")
	l.Settings = commit.only(gobin.Address, func(addr uint64) bool {
		return within(addr, l.Goal, controllerReach) && trigger.reads(addr, 4) && commit.reads(addr+8, 8)
	})
}

// within reports whether addr lies at most reach bytes before limit.
func within(addr, limit, reach uint64) bool { return addr <= limit && limit-addr <= reach }

// feeds reports whether from is the last variable loaded before to is stored.
func feeds(c code, from, to uint64) bool {
	for _, r := range slices.Backward(c[:max(0, c.index(gobin.Store, to))]) {
		if r.Kind == gobin.Load {
			return r.Addr == from
		}
	}
	return false
}

// code is what some functions call and which variables they use.
type code []gobin.Ref

// codeOf returns the code of a function, which is empty if there is none.
func codeOf(f *gobin.File, name string) code {
	fn, _ := f.Func(name)
	return f.Refs(fn)
}

// runtimeFuncs yields the functions up to the runtime's assembly, which follows
// its Go code. Looking further for a name that is not there would bring a large
// program's whole function table into our memory.
func runtimeFuncs(f *gobin.File) iter.Seq[gobin.Func] {
	return func(yield func(gobin.Func) bool) {
		for fn := range f.Funcs() {
			if fn.Name == "runtime.goexit" || !yield(fn) {
				return
			}
		}
	}
}

// closures returns the code of a function's literals.
func closures(f *gobin.File, name string) code {
	var c code
	prefix := name + ".func"
	for fn := range runtimeFuncs(f) {
		if strings.HasPrefix(fn.Name, prefix) {
			c = append(c, f.Refs(fn)...)
		}
	}
	return c
}

// afterClock keeps what lies between reading the clock and the next call.
func (c code) afterClock(f *gobin.File) code {
	var kept code
	keep := false
	for _, r := range c {
		if r.Kind == gobin.Call {
			callee, _ := f.FuncAt(r.Addr)
			keep = strings.HasPrefix(callee.Name, "runtime.nanotime")
		} else if keep {
			kept = append(kept, r)
		}
	}
	return kept
}

func (c code) index(kind gobin.RefKind, addr uint64) int {
	return slices.IndexFunc(c, func(r gobin.Ref) bool {
		return r.Kind == kind && (r.Addr == addr || r.Addr < addr && addr-r.Addr < r.Size)
	})
}

// uses reports whether the first and the last of size bytes are loaded or
// stored. 32-bit code takes two instructions for that.
func (c code) uses(kind gobin.RefKind, addr, size uint64) bool {
	return c.index(kind, addr) >= 0 && c.index(kind, addr+size-1) >= 0
}

// reads is like uses for an atomic variable, whose address some architectures
// put in a register first.
func (c code) reads(addr, size uint64) bool {
	return c.uses(gobin.Load, addr, size) || c.index(gobin.Address, addr) >= 0
}

// only returns the one address used in the given way that fits, or zero if
// there is none or more than one.
func (c code) only(kind gobin.RefKind, fits func(addr uint64) bool) uint64 {
	var found uint64
	for _, r := range c {
		if r.Kind != kind || r.Addr == found || !fits(r.Addr) {
			continue
		}
		if found != 0 {
			return 0
		}
		found = r.Addr
	}
	return found
}

// EndFunc names a function that runs after a cycle's last stamp, before the
// world restarts. That is the literal in which mark termination restarts it, or
// failing that the restart itself, which every other pause goes through too.
func EndFunc(f *gobin.File) string {
	const restart = "runtime.startTheWorldWithSema"
	callee, _ := f.Func(restart)
	calls := slices.DeleteFunc(closures(f, "runtime.gcMarkTermination"), func(r gobin.Ref) bool {
		return r.Kind != gobin.Call || r.Addr != callee.Entry
	})
	if len(calls) == 1 {
		literal, _ := f.FuncAt(calls[0].PC)
		if _, err := f.ProbeSite(literal); err == nil {
			return literal.Name
		}
	}
	return restart
}

// SweepSite returns an instruction that runs once when a sweep ends, or zero.
func SweepSite(f *gobin.File) uint64 {
	// From Go 1.25 the last sweeper queues the cleanups. Before, the one that
	// finds no span left sets a flag for sysmon, in a call that is usually inlined.
	var last gobin.Func
	for fn := range runtimeFuncs(f) {
		if fn.Name == "runtime.(*cleanupQueue).flush" ||
			last.Name == "" && fn.Name == "runtime.(*scavengerState).ready" {
			last = fn
		}
	}
	if last.Name != "" {
		site, _ := f.ProbeSite(last)
		return site
	}
	sweep, sysmon := codeOf(f, "runtime.sweepone"), codeOf(f, "runtime.sysmon")
	flag := sweep.only(gobin.Address, func(addr uint64) bool {
		// On arm64, Go 1.19 takes the address of each variable that it loads, too.
		return sysmon.reads(addr, 4) && sweep.index(gobin.Load, addr) < 0
	})
	if flag == 0 {
		return 0
	}
	return sweep[sweep.index(gobin.Address, flag)].PC
}
