// Package probeplan expands checked MDL against a program. The result is plain data:
// loop-free steps at addresses, which package probe carries out.
package probeplan

import "leadfoot/sampler/metrics/internal/mdl"

// An Instance is one metric for one focus.
type Instance struct {
	Metric *mdl.Metric
	Focus  Focus
	// Kind is the base's, or that of the constraint which replaced it.
	Kind mdl.Kind
	// Counters is the number of the process's counters. The first is the metric's
	// value, in nanoseconds for a timer.
	Counters int
	Slots    []Slot
	// Initial runs once, outside the program, before any point.
	Initial []Step
	// Points are in order of address.
	Points []Point
	// Inlined names the probed functions that also have inlined copies, which no
	// probe sees.
	Inlined []string
}

// A Slot is a variable of which each goroutine has its own: the metric's timer,
// or the flag of a constraint on code.
type Slot struct {
	Timer bool
	// Scoped is set if it is on from the entry of some functions to their return,
	// or around some calls. It then goes by the depth of the outermost frame and
	// not by counting, which stays right when a panic unwinds frames.
	Scoped bool
}

// A Point is an instruction and what to do before it.
type Point struct {
	Addr uint64
	// Where describes it, such as "main.parse entry".
	Where string
	// Emulated is set for an instruction that is cheap to probe.
	Emulated bool
	// Internal is set for a point that MDL did not ask for, and that keeps
	// timers and flags right.
	Internal bool
	Steps    []Step
}

// Op is what a step does.
type Op uint8

// The steps of snippets, and then those that keep them right.
const (
	// Set and Add change Variable by Value.
	Set Op = iota
	Add
	// Enter and Leave turn a slot on and off, and nest.
	Enter
	Leave
	// Drop turns a slot off whatever its nesting.
	Drop
	// Suspend stops charging the thread's CPU time to the timer in Variable.
	// Resume does that too, and starts again if the timer is on for the goroutine
	// in the first argument.
	Suspend
	Resume
	// MarkCall notes a call, and EndCall forgets it. In between, [Called] holds.
	// The index of the Variable, 0 or 1, keeps the caller's note from the callee's.
	MarkCall
	EndCall
)

// A Step is one action, done if none of its guards is zero.
type Step struct {
	Op       Op
	Guards   []Expr
	Variable Variable
	Value    Expr
	// AtCall says that the stack pointer is the caller's, at a call site.
	AtCall bool
}

// A Variable is a counter or a slot, by its index.
type Variable struct {
	InSlot bool
	Index  int
}

// Form is the shape of an expression.
type Form uint8

// The forms. All values are 64-bit integers that wrap.
const (
	// Constant is Value.
	Constant Form = iota
	// Load reads Variable. A slot that is off reads zero.
	Load
	// Register is the integer argument or result register numbered Value.
	Register
	// Address is the link-time address Value, where the process has it.
	Address
	// Memory is the 8 bytes at its operand, or zero if they cannot be read.
	Memory
	// Apply is Operator on one or two operands; see [Compute].
	Apply
	// Called is 1 if the note in Variable is there, and otherwise 0.
	Called
)

// An Expr is what is left of an expression when all that is known beforehand
// has been worked out.
type Expr struct {
	Form     Form
	Value    int64
	Variable Variable
	Operator string
	Operands []Expr
}
