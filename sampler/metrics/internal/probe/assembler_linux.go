package probe

import (
	"strconv"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
)

// Registers that helpers leave alone.
const (
	rContext = asm.R6
	rTotals  = asm.R7
	// rState points to a slotState or a threadState.
	rState = asm.R8
	rKept  = asm.R9
)

// An assembler builds one program.
type assembler struct {
	code   asm.Instructions
	labels int
}

func (a *assembler) add(code ...asm.Instruction) { a.code = append(a.code, code...) }

func (a *assembler) label() string {
	a.labels++
	return strconv.Itoa(a.labels)
}

// mark places a label, on a jump to the next instruction that the kernel drops.
func (a *assembler) mark(label string) {
	a.add(asm.Instruction{OpCode: asm.Ja.Op(asm.ImmSource)}.WithSymbol(label))
}

func (a *assembler) load(r asm.Register, offset int16) {
	a.add(asm.LoadMem(r, asm.RFP, offset, asm.DWord))
}

func (a *assembler) store(offset int16, r asm.Register) {
	a.add(asm.StoreMem(asm.RFP, offset, r, asm.DWord))
}

// point makes a register point into the stack.
func (a *assembler) point(r asm.Register, offset int16) {
	a.add(asm.Mov.Reg(r, asm.RFP), asm.Add.Imm(r, int32(offset)))
}

// onMap calls a map's helper with the key at a place on the stack.
func (a *assembler) onMap(helper asm.BuiltinFunc, m *ebpf.Map, key int16) {
	a.add(asm.LoadMapPtr(asm.R1, m.FD()))
	a.point(asm.R2, key)
	if helper == asm.FnMapUpdateElem {
		a.point(asm.R3, stackState)
		a.add(asm.Mov.Imm(asm.R4, int32(ebpf.UpdateAny)))
	}
	a.add(helper.Call())
}

// find points rState at a map's entry, or goes to a label if there is none.
func (a *assembler) find(m *ebpf.Map, key int16, missing string) {
	a.onMap(asm.FnMapLookupElem, m, key)
	a.add(asm.JEq.Imm(asm.R0, 0, missing), asm.Mov.Reg(rState, asm.R0))
}

// readWord puts in R0 the process's 8 bytes at the address in R3, or zero.
func (a *assembler) readWord() {
	a.point(asm.R1, stackScratch)
	a.add(asm.Mov.Imm(asm.R2, 8), asm.FnProbeReadUser.Call())
	a.load(asm.R0, stackScratch)
}

// total adds a register to a word of the totals, atomically.
func (a *assembler) total(word int, r asm.Register) {
	add := asm.StoreXAdd(rTotals, r, asm.DWord)
	add.Offset = int16(8 * word)
	a.add(add)
}

func (a *assembler) count(word int) {
	a.add(asm.Mov.Imm(asm.R1, 1))
	a.total(word, asm.R1)
}

func (a *assembler) finish(end string) asm.Instructions {
	a.add(asm.Mov.Imm(asm.R0, 0).WithSymbol(end), asm.Return())
	return a.code
}
