package probe

import (
	"github.com/cilium/ebpf/asm"

	"leadfoot/sampler/metrics/internal/probeplan"
)

// expr computes e into R0, with the stack free from the given place down.
//
// Operators compile without branches. The verifier follows every path through a
// program, and would give up on a snippet with many comparisons.
func (c *compiler) expr(e probeplan.Expr, free int16) {
	switch e.Form {
	case probeplan.Constant:
		c.add(asm.LoadImm(asm.R0, e.Value, asm.DWord))
	case probeplan.Address:
		c.add(asm.LoadImm(asm.R0, e.Value+int64(c.bias), asm.DWord))
	case probeplan.Register:
		c.add(asm.LoadMem(asm.R0, rContext, c.abi.arguments[e.Value], asm.DWord))
	case probeplan.Memory:
		c.expr(e.Operands[0], free)
		c.add(asm.Mov.Reg(asm.R3, asm.R0))
		c.readWord()
	case probeplan.Called:
		c.callKey(e.Variable)
		c.slotCount()
	case probeplan.Load:
		if e.Variable.InSlot {
			c.slotKey(e.Variable.Index)
			c.slotCount()
		} else {
			c.add(asm.LoadMem(asm.R0, rTotals, counterOffset(e.Variable), asm.DWord))
		}
	case probeplan.Apply:
		if c.expr(e.Operands[0], free); len(e.Operands) == 1 {
			c.unary(e.Operator)
			return
		}
		c.store(free, asm.R0)
		c.expr(e.Operands[1], free-8)
		c.add(asm.Mov.Reg(asm.R1, asm.R0))
		c.load(asm.R0, free)
		c.binary(e.Operator)
	}
}

func counterOffset(v probeplan.Variable) int16 { return int16(8 * (wordCounters + v.Index)) }

// slotCount loads the count of the slot whose key is on the stack, or zero.
func (c *compiler) slotCount() {
	done := c.label()
	c.find(c.slots, stackKey, done)
	c.add(asm.LoadMem(asm.R0, rState, stateCount, asm.DWord))
	c.mark(done)
}

var conversions = map[string]struct {
	bits   int32
	extend asm.ALUOp
}{
	"int8": {8, asm.ArSh}, "int16": {16, asm.ArSh}, "int32": {32, asm.ArSh},
	"uint8": {8, asm.RSh}, "uint16": {16, asm.RSh}, "uint32": {32, asm.RSh},
}

func (c *compiler) unary(operator string) {
	switch operator {
	case "-":
		c.add(asm.Neg.Imm(asm.R0, 0))
	case "!":
		c.truth(asm.R0)
		c.add(asm.Xor.Imm(asm.R0, 1))
	default:
		to := conversions[operator]
		c.add(asm.LSh.Imm(asm.R0, 64-to.bits), to.extend.Imm(asm.R0, 64-to.bits))
	}
}

// truth makes r 1 unless it is 0: x or -x has its sign bit set.
func (c *compiler) truth(r asm.Register) {
	c.add(asm.Mov.Reg(asm.R2, r), asm.Neg.Imm(asm.R2, 0), asm.Or.Reg(r, asm.R2), asm.RSh.Imm(r, 63))
}

var aluOps = map[string]asm.ALUOp{
	"+": asm.Add, "-": asm.Sub, "*": asm.Mul, "&": asm.And, "|": asm.Or, "^": asm.Xor,
	"<<": asm.LSh, ">>": asm.ArSh, "&&": asm.And, "||": asm.Or,
}

// binary applies an operator to R0 and R1.
func (c *compiler) binary(operator string) {
	switch operator {
	case "==", "!=":
		c.add(asm.Xor.Reg(asm.R0, asm.R1))
		c.truth(asm.R0)
	case "<", ">=":
		c.less(asm.R0, asm.R1)
	case ">", "<=":
		c.less(asm.R1, asm.R0)
	case "/", "%":
		c.divide(operator == "%")
	case "&&", "||":
		c.truth(asm.R0)
		c.truth(asm.R1)
	case "<<", ">>":
		c.add(asm.And.Imm(asm.R1, 63))
	}
	if op, ok := aluOps[operator]; ok {
		c.add(op.Reg(asm.R0, asm.R1))
	} else if operator == "==" || operator == ">=" || operator == "<=" {
		c.add(asm.Xor.Imm(asm.R0, 1))
	}
}

// less sets R0 to a < b, which is the sign of a-b unless that overflowed.
func (c *compiler) less(a, b asm.Register) {
	c.add(
		asm.Mov.Reg(asm.R2, a), asm.Sub.Reg(asm.R2, b), // the difference
		asm.Mov.Reg(asm.R3, a), asm.Xor.Reg(asm.R3, b), // signs differ
		asm.Mov.Reg(asm.R4, a), asm.Xor.Reg(asm.R4, asm.R2), // the sign changed
		asm.And.Reg(asm.R3, asm.R4), asm.Xor.Reg(asm.R2, asm.R3),
		asm.Mov.Reg(asm.R0, asm.R2), asm.RSh.Imm(asm.R0, 63),
	)
}

// divide works on magnitudes, since signed division needs Linux 6.6.
func (c *compiler) divide(remainder bool) {
	// negateIf negates r where sign is all ones.
	negateIf := func(r, sign asm.Register) { c.add(asm.Xor.Reg(r, sign), asm.Sub.Reg(r, sign)) }
	c.add(asm.Mov.Reg(asm.R2, asm.R0), asm.ArSh.Imm(asm.R2, 63), asm.Mov.Reg(asm.R3, asm.R1), asm.ArSh.Imm(asm.R3, 63))
	negateIf(asm.R0, asm.R2)
	negateIf(asm.R1, asm.R3)
	if remainder {
		c.add(asm.Mod.Reg(asm.R0, asm.R1))
	} else {
		c.add(asm.Div.Reg(asm.R0, asm.R1), asm.Xor.Reg(asm.R2, asm.R3))
	}
	negateIf(asm.R0, asm.R2)
}
