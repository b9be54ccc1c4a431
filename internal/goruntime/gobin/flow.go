//go:build linux

package gobin

import (
	"golang.org/x/arch/x86/x86asm"
)

// flowKind says where control goes after an instruction.
type flowKind uint8

const (
	flowNext flowKind = iota
	flowBranch
	flowJump
	flowCall
	flowReturn
	flowInvalid
)

// A flow is what an instruction does to the program counter. The target is zero
// when it comes from a register.
type flow struct {
	kind         flowKind
	target, next uint64
}

func (f *File) flowAt(pc uint64) flow {
	code := f.from(pc)
	switch {
	case f.Arch == "amd64":
		inst, err := x86asm.Decode(code, 64)
		if err != nil {
			return flow{kind: flowInvalid}
		}
		return flowAMD64(inst, pc)
	case len(code) < 4:
		return flow{kind: flowInvalid}
	case f.Arch == "arm64":
		return flowARM64(le.Uint32(code), pc)
	}
	return flowARM(le.Uint32(code), pc)
}

func flowAMD64(inst x86asm.Inst, pc uint64) flow {
	fl := flow{next: pc + uint64(inst.Len)}
	if rel, ok := inst.Args[0].(x86asm.Rel); ok {
		fl.kind, fl.target = flowBranch, fl.next+uint64(rel)
	}
	switch inst.Op {
	case x86asm.JMP:
		fl.kind = flowJump
	case x86asm.CALL:
		fl.kind = flowCall
	case x86asm.RET:
		fl.kind = flowReturn
	}
	return fl
}

// field returns the signed field of an instruction that has the given lowest
// bit and width.
func field(inst uint32, low, width uint) uint64 {
	return uint64(int32(inst<<(32-low-width)) >> (32 - width))
}

func flowARM64(inst uint32, pc uint64) flow {
	fl := flow{next: pc + 4}
	switch {
	case inst>>26 == 0b000101: // B
		fl.kind, fl.target = flowJump, pc+4*field(inst, 0, 26)
	case inst>>26 == 0b100101: // BL
		fl.kind, fl.target = flowCall, pc+4*field(inst, 0, 26)
	case inst>>24 == 0x54, inst>>25&0x3f == 0b011010: // B.cond; CBZ and CBNZ
		fl.kind, fl.target = flowBranch, pc+4*field(inst, 5, 19)
	case inst>>25&0x3f == 0b011011: // TBZ and TBNZ
		fl.kind, fl.target = flowBranch, pc+4*field(inst, 5, 14)
	case inst&^0x3e0 == 0xd61f0000: // BR
		fl.kind = flowJump
	case inst&^0x3e0 == 0xd63f0000: // BLR
		fl.kind = flowCall
	case inst&^0x3e0 == 0xd65f0000: // RET
		fl.kind = flowReturn
	}
	return fl
}

func flowARM(inst uint32, pc uint64) flow {
	const always, unconditionalSpace = 0xe, 0xf
	fl := flow{next: pc + 4}
	cond := inst >> 28
	switch {
	case cond == unconditionalSpace:
	case inst>>24&0xf == 0xb: // BL
		fl.kind, fl.target = flowCall, pc+8+4*field(inst, 0, 24)
	case inst>>24&0xf == 0xa: // B
		fl.kind, fl.target = flowBranch, pc+8+4*field(inst, 0, 24)
		if cond == always {
			fl.kind = flowJump
		}
	case inst&0x0ffffff0 == 0x012fff30: // BLX Rm
		fl.kind = flowCall
	// LDR PC, [SP], #n; ADD PC, LR, #0; BX LR
	case inst&0xfffff000 == 0xe49df000, inst == 0xe28ef000, inst == 0xe12fff1e:
		fl.kind = flowReturn
	}
	return fl
}
