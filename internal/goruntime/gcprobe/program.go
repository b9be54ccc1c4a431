//go:build linux

package gcprobe

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/recording"
)

// A program is being assembled. It builds a [Record] at the top of its stack,
// with one word of scratch below, and keeps its context in R6. It needs no
// filter for the process: the kernel runs it only in the probed address space.
type program struct {
	process gcstate.Process
	code    asm.Instructions
}

const (
	scratch = int16(-recordSize - 8)
	leave   = "leave"
)

// shape is only measured.
var shape Record

// slot returns where on the stack a field of shape is.
func slot[T ~int64 | ~uint32 | ~int32 | ~uint8](field *T) int16 {
	return int16(uintptr(unsafe.Pointer(field))-uintptr(unsafe.Pointer(&shape))) - int16(recordSize)
}

func newProgram(process gcstate.Process) *program {
	p := &program{process: process}
	p.add(asm.Mov.Reg(asm.R6, asm.R1))
	return p
}

func (p *program) add(code ...asm.Instruction) { p.code = append(p.code, code...) }

// point makes a register point into the stack.
func (p *program) point(r asm.Register, offset int16) {
	p.add(asm.Mov.Reg(r, asm.RFP), asm.Add.Imm(r, int32(offset)))
}

// fetch copies a variable to the stack, unless its address is not known.
func (p *program) fetch(to int16, addr uint64, size int32) {
	if addr != 0 {
		p.point(asm.R1, to)
		p.add(asm.Mov.Imm(asm.R2, size), asm.LoadImm(asm.R3, int64(addr+p.process.Bias), asm.DWord),
			asm.FnProbeReadUser.Call())
	}
}

// begin starts a record with what every kind has.
func (p *program) begin(kind recording.EdgeKind) {
	p.add(asm.Mov.Imm(asm.R0, 0))
	for offset := scratch; offset < 0; offset += 8 {
		p.add(asm.StoreMem(asm.RFP, offset, asm.R0, asm.DWord))
	}
	p.add(
		asm.StoreImm(asm.RFP, slot(&shape.Kind), int64(kind), asm.Byte),
		asm.FnKtimeGetNs.Call(),
		asm.StoreMem(asm.RFP, slot(&shape.At), asm.R0, asm.DWord),
	)
	p.fetch(slot(&shape.Cycles), p.process.Layout.Cycles, 12)
	p.fetch(slot(&shape.InitTime), p.process.Layout.InitTime, 8)
}

// finish writes the record to those rings that are not nil. The governor is
// woken. The recorder is not, and looks when it is due.
func (p *program) finish(edges, records *ebpf.Map) asm.Instructions {
	output := func(ring *ebpf.Map, flags int32) {
		if ring != nil {
			p.add(asm.LoadMapPtr(asm.R1, ring.FD()))
			p.point(asm.R2, -int16(recordSize))
			p.add(asm.Mov.Imm(asm.R3, int32(recordSize)), asm.Mov.Imm(asm.R4, flags), asm.FnRingbufOutput.Call())
		}
	}
	output(edges, unix.BPF_RB_FORCE_WAKEUP)
	output(records, unix.BPF_RB_NO_WAKEUP)
	p.add(asm.Mov.Imm(asm.R0, 0).WithSymbol(leave), asm.Return())
	return p.code
}

func cycleStart(process gcstate.Process) *program {
	p := newProgram(process)
	p.begin(recording.CycleStart)
	p.fetch(slot(&shape.Procs), process.Layout.Procs, 4)
	return p
}

// cycleEnd runs when the world is about to restart, and reports the first time
// after a cycle's last stamp. reported holds the last such cycle's number;
// the runtime's own lock keeps two runs from overlapping.
func cycleEnd(process gcstate.Process, reported *ebpf.Map) *program {
	p, l := newProgram(process), process.Layout
	p.begin(recording.CycleEnd)
	p.fetch(slot(&shape.Stamps[0]), l.Stamps, 40)
	p.add(
		asm.LoadMem(asm.R1, asm.RFP, slot(&shape.Stamps[gcstate.SweepTermination]), asm.DWord),
		asm.LoadMem(asm.R2, asm.RFP, slot(&shape.Stamps[gcstate.End]), asm.DWord),
		asm.JLT.Reg(asm.R2, asm.R1, leave),
		asm.LoadMapValue(asm.R1, reported.FD(), 0),
		asm.LoadMem(asm.R2, asm.R1, 0, asm.Word),
		asm.LoadMem(asm.R3, asm.RFP, slot(&shape.Cycles), asm.Word),
		asm.JEq.Reg(asm.R2, asm.R3, leave),
		asm.StoreMem(asm.R1, 0, asm.R3, asm.Word),
	)
	p.fetch(slot(&shape.Heap[0]), l.Heap, 24)
	p.fetch(slot(&shape.Goal), l.Goal, 8)
	p.fetch(slot(&shape.Assist), l.MarkTimes, 40)
	p.fetch(slot(&shape.Forced), l.Forced, 1)
	return p
}

func sweepEnd(process gcstate.Process) *program {
	p := newProgram(process)
	p.begin(recording.SweepEnd)
	return p
}

// worker reports the thread of a call whose second argument has a given value.
func worker(process gcstate.Process, arch string, kind recording.EdgeKind, argument int32) (*program, error) {
	p := newProgram(process)
	// The offsets are those of the kernel's pt_regs. 32-bit Go passes arguments
	// on the stack, after a word for the return address.
	const amd64BX, arm64R1, armSP = 40, 8, 52
	switch arch {
	case "amd64":
		p.add(asm.LoadMem(asm.R0, asm.R6, amd64BX, asm.DWord))
	case "arm64":
		p.add(asm.LoadMem(asm.R0, asm.R6, arm64R1, asm.DWord))
	default:
		p.point(asm.R1, scratch)
		p.add(
			asm.Mov.Imm(asm.R2, 4),
			asm.LoadMem(asm.R3, asm.R6, armSP, asm.Word),
			asm.Add.Imm(asm.R3, 8),
			asm.FnProbeReadUser.Call(),
			asm.LoadMem(asm.R0, asm.RFP, scratch, asm.Word),
		)
	}
	p.add(asm.JNE.Imm(asm.R0, argument, leave))
	p.begin(kind)
	return p, p.thread()
}

// thread notes the thread's id as our own namespace numbers it. The governor
// changes that thread's affinity, so another namespace's number will not do.
func (p *program) thread() error {
	var ours, theirs unix.Stat_t
	if err := errors.Join(unix.Stat("/proc/self/ns/pid", &ours),
		unix.Stat(fmt.Sprintf("/proc/%d/ns/pid", p.process.PID), &theirs)); err != nil {
		return fmt.Errorf("finding the program's pid namespace: %w", err)
	}
	const initialNamespace = 0xeffffffc
	switch ours.Ino {
	case initialNamespace:
		p.add(asm.FnGetCurrentPidTgid.Call(), asm.StoreMem(asm.RFP, slot(&shape.Thread), asm.R0, asm.Word))
	case theirs.Ino:
		p.add(asm.LoadImm(asm.R1, int64(ours.Dev), asm.DWord), asm.LoadImm(asm.R2, int64(ours.Ino), asm.DWord))
		p.point(asm.R3, slot(&shape.Thread))
		p.add(asm.Mov.Imm(asm.R4, 8), asm.FnGetNsCurrentPidTgid.Call(), asm.JNE.Imm(asm.R0, 0, leave))
	default:
		return errors.New("the program's threads cannot be named from this container; " +
			"run on the host or in the program's own container")
	}
	return nil
}
