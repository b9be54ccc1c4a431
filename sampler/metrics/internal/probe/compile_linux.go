package probe

import (
	"github.com/cilium/ebpf/asm"

	"leadfoot/sampler/metrics/internal/mdl"
	"leadfoot/sampler/metrics/internal/probeplan"
)

// A compiler makes one program of an instance.
type compiler struct {
	assembler
	*tables
	instance *probeplan.Instance
	abi      abi
	bias     uint64
}

// compilePoint compiles the steps of a point.
func (c compiler) compilePoint(p probeplan.Point) asm.Instructions {
	end := c.label()
	c.add(
		asm.Mov.Reg(rContext, asm.R1),
		asm.LoadMapValue(asm.R1, c.running.FD(), 0), asm.LoadMem(asm.R1, asm.R1, 0, asm.Word),
		asm.JEq.Imm(asm.R1, 0, end),
		asm.LoadMapValue(rTotals, c.totals.FD(), 0),
	)
	if p.Emulated {
		c.count(wordEmulated)
	} else {
		c.count(wordStepped)
	}
	if c.slots != nil {
		c.locate()
	}
	for _, s := range p.Steps {
		c.step(s)
	}
	return c.finish(end)
}

// compileInitial compiles the steps that run outside the process.
func (c compiler) compileInitial() asm.Instructions {
	c.add(asm.LoadMapValue(rTotals, c.totals.FD(), 0))
	for _, s := range c.instance.Initial {
		c.step(s)
	}
	return c.finish(c.label())
}

// locate notes the goroutine, and how deep in its stack we are.
func (c *compiler) locate() {
	const stackTop = 8 // g.stack.hi
	c.add(asm.LoadMem(asm.R3, rContext, c.abi.g, asm.DWord))
	c.store(stackG, asm.R3)
	c.add(asm.Add.Imm(asm.R3, stackTop))
	c.readWord()
	c.add(asm.LoadMem(asm.R1, rContext, c.abi.sp, asm.DWord), asm.Sub.Reg(asm.R0, asm.R1))
	c.store(stackDepth, asm.R0)
}

// depth loads the depth for a step. At a call site it is the callee's.
func (c *compiler) depth(r asm.Register, s probeplan.Step) {
	if c.load(r, stackDepth); s.AtCall {
		c.add(asm.Add.Imm(r, c.abi.pushed))
	}
}

func (c *compiler) slotKey(slot int) {
	c.load(asm.R1, stackG)
	c.store(stackKey, asm.R1)
	c.add(asm.StoreImm(asm.RFP, stackKey+8, int64(slot), asm.Word), asm.StoreImm(asm.RFP, stackKey+12, 0, asm.Word))
}

func (c *compiler) callKey(note probeplan.Variable) {
	c.slotKey(callMark + note.Index)
	c.load(asm.R1, stackDepth)
	c.add(asm.StoreMem(asm.RFP, stackKey+12, asm.R1, asm.Word))
}

func (c *compiler) step(s probeplan.Step) {
	done := c.label()
	for _, guard := range s.Guards {
		c.expr(guard, stackValues)
		c.add(asm.JEq.Imm(asm.R0, 0, done))
	}
	switch s.Op {
	case probeplan.Set, probeplan.Add:
		c.assign(s, done)
	case probeplan.Enter:
		c.enter(s, done)
	case probeplan.Leave, probeplan.Drop:
		c.leave(s, done)
	case probeplan.Suspend:
		c.suspend()
	case probeplan.Resume:
		c.suspend()
		c.add(asm.LoadMem(asm.R1, rContext, c.abi.arguments[0], asm.DWord))
		c.load(rKept, stackG)
		c.store(stackG, asm.R1)
		c.slotKey(s.Variable.Index)
		c.store(stackG, rKept)
		c.find(c.slots, stackKey, done)
		c.resume()
	case probeplan.MarkCall:
		c.callKey(s.Variable)
		c.add(asm.Mov.Imm(rKept, 1))
		c.create(s, done)
	case probeplan.EndCall:
		c.callKey(s.Variable)
		c.onMap(asm.FnMapDeleteElem, c.slots, stackKey)
	}
	c.mark(done)
}

func (c *compiler) assign(s probeplan.Step, done string) {
	c.expr(s.Value, stackValues)
	switch {
	case s.Variable.InSlot:
		c.assignSlot(s, done)
	case s.Op == probeplan.Add:
		c.total(wordCounters+s.Variable.Index, asm.R0)
	default:
		c.add(asm.StoreMem(rTotals, counterOffset(s.Variable), asm.R0, asm.DWord))
	}
}

// assignSlot changes a goroutine's flag by R0. A flag of zero is not stored.
func (c *compiler) assignSlot(s probeplan.Step, done string) {
	c.add(asm.Mov.Reg(rKept, asm.R0))
	c.slotKey(s.Variable.Index)
	if s.Op == probeplan.Add {
		c.slotCount()
		c.add(asm.Add.Reg(rKept, asm.R0))
	}
	c.onMap(asm.FnMapDeleteElem, c.slots, stackKey)
	c.add(asm.JEq.Imm(rKept, 0, done))
	c.create(s, done)
}

// create stores a slot with the count in rKept, or goes to failed.
func (c *compiler) create(s probeplan.Step, failed string) {
	c.store(stackState+stateCount, rKept)
	c.depth(asm.R0, s)
	c.store(stackState+stateDepth, asm.R0)
	c.add(asm.FnKtimeGetNs.Call())
	c.store(stackState+stateStart, asm.R0)
	c.onMap(asm.FnMapUpdateElem, c.slots, stackKey)
	stored := c.label()
	c.add(asm.JEq.Imm32(asm.R0, 0, stored))
	c.count(wordDropped)
	c.add(asm.Ja.Label(failed))
	c.mark(stored)
}

// ifNested goes to a label if the step is deeper than the slot in rState.
func (c *compiler) ifNested(s probeplan.Step, label string) {
	c.depth(asm.R1, s)
	c.add(asm.LoadMem(asm.R2, rState, stateDepth, asm.DWord), asm.JGT.Reg(asm.R1, asm.R2, label))
}

// nest adds to the count of the slot in rState, and leaves it in R1.
func (c *compiler) nest(by int32) {
	c.add(asm.LoadMem(asm.R1, rState, stateCount, asm.DWord), asm.Add.Imm(asm.R1, by),
		asm.StoreMem(rState, stateCount, asm.R1, asm.DWord))
}

func (c *compiler) enter(s probeplan.Step, done string) {
	slot, off := c.instance.Slots[s.Variable.Index], c.label()
	c.slotKey(s.Variable.Index)
	c.find(c.slots, stackKey, off)
	if slot.Scoped {
		c.ifNested(s, done) // Otherwise the frame that turned it on has gone.
	} else {
		c.nest(1)
		c.add(asm.Ja.Label(done))
	}
	c.mark(off)
	c.add(asm.Mov.Imm(rKept, 1))
	c.create(s, done)
	if slot.Timer && c.instance.Kind != mdl.WallTimer {
		c.resume()
	}
}

func (c *compiler) leave(s probeplan.Step, done string) {
	slot := c.instance.Slots[s.Variable.Index]
	c.slotKey(s.Variable.Index)
	c.find(c.slots, stackKey, done)
	switch {
	case s.Op == probeplan.Drop:
	case slot.Scoped:
		c.ifNested(s, done)
	default:
		c.nest(-1)
		c.add(asm.JNE.Imm(asm.R1, 0, done))
	}
	switch {
	case !slot.Timer:
	case c.instance.Kind == mdl.WallTimer:
		c.add(asm.FnKtimeGetNs.Call(), asm.LoadMem(asm.R1, rState, stateStart, asm.DWord), asm.Sub.Reg(asm.R0, asm.R1))
		c.total(wordCounters, asm.R0)
	default:
		c.suspend()
	}
	c.onMap(asm.FnMapDeleteElem, c.slots, stackKey)
}
