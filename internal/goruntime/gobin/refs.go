//go:build linux

package gobin

import (
	"golang.org/x/arch/x86/x86asm"
)

// RefKind says how an instruction uses an address.
type RefKind uint8

// An instruction that changes memory in place gives both a Load and a Store.
const (
	Call RefKind = iota
	Load
	Store
	// Address puts the address in a register.
	Address
)

// A Ref is an instruction's use of an address that is fixed at link time.
type Ref struct {
	Kind     RefKind
	PC, Addr uint64
	// Size is the number of bytes loaded or stored.
	Size uint64
	// Register holds the value of a Store, by its number in instructions, or
	// is NoRegister.
	Register int
}

// NoRegister is the [Ref.Register] of a value that no general register holds.
const NoRegister = -1

// Refs lists a function's direct calls and uses of global variables, in order
// of address. It follows only the idioms of Go's compiler, and stops at code
// that it cannot decode, so a use may be left out.
func (f *File) Refs(fn Func) []Ref {
	s := scan{file: f}
	switch f.Arch {
	case "amd64":
		s.amd64(fn)
	case "arm64":
		s.fixedWidth(fn, flowARM64, s.arm64)
	case "arm":
		s.literals = map[uint64]bool{}
		s.fixedWidth(fn, flowARM, s.arm)
	}
	return s.refs
}

// A scan walks through one function.
type scan struct {
	file *File
	refs []Ref
	// known holds each ARM register's value, or zero when it is not known.
	known [32]uint64
	// literals are the constants that 32-bit ARM keeps among its instructions.
	literals map[uint64]bool
}

func (s *scan) add(kind RefKind, pc, addr, size uint64, register int) {
	if kind == Call || s.file.IsVariable(addr, size) {
		s.refs = append(s.refs, Ref{Kind: kind, PC: pc, Addr: addr, Size: size, Register: register})
	}
}

func (s *scan) amd64(fn Func) {
	code := s.file.Code(fn)
	for pc := fn.Entry; len(code) > 0; {
		inst, err := x86asm.Decode(code, 64)
		if err != nil || inst.Op == 0 {
			return
		}
		fl := flowAMD64(inst, pc)
		if fl.kind == flowCall && fl.target != 0 {
			s.add(Call, pc, fl.target, 0, NoRegister)
		}
		for i, arg := range inst.Args {
			if m, ok := arg.(x86asm.Mem); ok && m.Base == x86asm.RIP {
				s.operandAMD64(inst, i, pc, fl.next+uint64(int32(m.Disp)))
			}
		}
		pc, code = fl.next, code[inst.Len:]
	}
}

func (s *scan) operandAMD64(inst x86asm.Inst, operand int, pc, addr uint64) {
	size := uint64(inst.MemBytes)
	switch {
	case inst.Op == x86asm.LEA:
		s.add(Address, pc, addr, 0, NoRegister)
	case operand > 0, inst.Op == x86asm.CMP, inst.Op == x86asm.TEST:
		s.add(Load, pc, addr, size, NoRegister)
	case inst.Op == x86asm.MOV:
		register := NoRegister
		if r, ok := inst.Args[1].(x86asm.Reg); ok && r >= x86asm.RAX && r <= x86asm.R15 {
			register = int(r - x86asm.RAX)
		}
		s.add(Store, pc, addr, size, register)
	default:
		s.add(Load, pc, addr, size, NoRegister)
		s.add(Store, pc, addr, size, NoRegister)
	}
}

// fixedWidth scans ARM code, where an address is built in a register first.
// The instructions are taken apart by hand: x/arch hides arm64's offsets, and
// rejects the atomic instructions that the runtime is full of.
func (s *scan) fixedWidth(fn Func, flowOf func(uint32, uint64) flow, step func(uint32, uint64)) {
	code := s.file.Code(fn)
	for pc := fn.Entry; len(code) >= 4; pc, code = pc+4, code[4:] {
		if s.literals[pc] {
			continue
		}
		inst := le.Uint32(code)
		switch fl := flowOf(inst, pc); fl.kind {
		case flowNext:
			step(inst, pc)
		case flowBranch:
		default:
			if fl.kind == flowCall && fl.target != 0 {
				s.add(Call, pc, fl.target, 0, NoRegister)
			}
			clear(s.known[:])
		}
	}
}

// access notes a load or a store at an offset from a register.
func (s *scan) access(load bool, pc uint64, base uint32, offset, size uint64, register uint32) {
	switch {
	case s.known[base] == 0:
	case load:
		s.add(Load, pc, s.known[base]+offset, size, NoRegister)
	default:
		s.add(Store, pc, s.known[base]+offset, size, int(register))
	}
}

// set notes that a register now holds an address.
func (s *scan) set(pc uint64, register uint32, addr uint64) {
	s.known[register] = addr
	s.add(Address, pc, addr, 0, NoRegister)
}

func (s *scan) arm64(inst uint32, pc uint64) {
	rd, rn, rt2 := inst&31, inst>>5&31, inst>>10&31
	immediate := uint64(inst >> 10 & 0xfff)
	relative := field(inst, 5, 19)<<2 | uint64(inst>>29&3)
	switch {
	case inst&0x9f000000 == 0x90000000: // ADRP
		s.known[rd] = pc&^0xfff + relative<<12
	case inst&0x9f000000 == 0x10000000: // ADR, which an external linker may put for ADRP
		s.set(pc, rd, pc+relative)
	case inst&0xffc00000 == 0x91000000 && s.known[rn] != 0: // ADD Xd, Xn, #immediate
		s.set(pc, rd, s.known[rn]+immediate)
	case inst&0x3f000000 == 0x39000000: // LDR and STR with an unsigned offset
		size, load := uint64(1)<<(inst>>30), inst>>22&3 != 0
		s.access(load, pc, rn, immediate*size, size, rd)
		if load {
			s.known[rd] = 0
		}
	case inst&0x3f800000 == 0x29000000: // LDP and STP with a signed offset
		size, load := uint64(4)<<(inst>>31), inst>>22&1 != 0
		offset := field(inst, 15, 7) * size
		s.access(load, pc, rn, offset, size, rd)
		s.access(load, pc, rn, offset+size, size, rt2)
		if load {
			s.known[rd], s.known[rt2] = 0, 0
		}
	default:
		s.known[rd] = 0
	}
}

func (s *scan) arm(inst uint32, pc uint64) {
	const (
		programCounter = 15
		loadBit        = 1 << 20
		byteBit        = 1 << 22
		upBit          = 1 << 23
	)
	rd, rn, rm := inst>>12&15, inst>>16&15, inst&15
	load, offset := inst&loadBit != 0, uint64(inst&0xfff)
	if inst&upBit == 0 {
		offset = -offset
	}
	switch {
	case inst&0x0f7f0000 == 0x051f0000: // LDR Rd, [PC, #offset]
		s.known[rd] = 0
		if literal := s.file.Bytes(pc+8+offset, 4); literal != nil {
			s.literals[pc+8+offset] = true
			s.set(pc, rd, uint64(le.Uint32(literal)))
		}
	case inst&0x0ff00ff0 == 0x00800000 && (rn == programCounter && rm == rd || rm == programCounter && rn == rd):
		// ADD Rd, PC, Rd: in position-independent code the literal was a distance.
		if last := len(s.refs) - 1; last >= 0 && s.refs[last].PC == pc-4 {
			s.refs = s.refs[:last]
		}
		s.set(pc, rd, uint64(uint32(pc+8+s.known[rd])))
	case inst&0x0f200000 == 0x05000000: // LDR, STR, LDRB and STRB with an offset
		size := uint64(4)
		if inst&byteBit != 0 {
			size = 1
		}
		s.access(load, pc, rn, offset, size, rd)
		if load {
			s.known[rd] = 0
		}
	case inst&0x0f700fff == 0x015000d0: // LDRSB Rd, [Rn]
		s.access(true, pc, rn, 0, 1, rd)
		s.known[rd] = 0
	default:
		s.known[rd] = 0
	}
}
