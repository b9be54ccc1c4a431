// Package probe compiles a plan's steps to eBPF and runs them in a process
// through uprobes. The programs read the process and write only their own maps.
package probe

// The totals of an instance are one array of 64-bit words, shared by all CPUs.
const (
	wordEmulated = iota // hits of points that the kernel emulates
	wordStepped         // hits of other points
	wordDropped         // slots that could not be turned on for lack of room
	wordCounters        // the plan's counters, from here on
)

// A slotKey finds one goroutine's slot, which exists only while it is on.
type slotKey struct {
	// G is the address of the runtime's record of the goroutine, which stays the
	// same when its stack moves or another thread runs it.
	G uint64
	// Slot is the slot's index, or from callMark up a note of a call at Depth.
	Slot, Depth uint32
}

const callMark = 0x100

// A slotState is a slot that is on.
type slotState struct {
	// Depth is the distance from the top of the stack to the frame that turned
	// it on. A stack is copied as a whole when it grows, so this does not change.
	Depth uint64
	// Count is a flag's value, or how deep a timer is nested.
	Count uint64
	Start uint64
}

// A threadState is keyed by the kernel's task. A thread's clock is the time less
// Off, and so runs only while it is on a CPU. The scheduler's tracepoint writes
// the first two fields and the probes write the third, so they never race.
type threadState struct {
	Off, OffSince uint64
	// Charging is the thread's clock when it began to run under the timer, or zero.
	Charging uint64
}

// The offsets of those fields.
const (
	stateDepth, stateCount, stateStart        = 0, 8, 16
	threadOff, threadOffSince, threadCharging = 0, 8, 16
)

// A program's stack.
const (
	stackKey     = -16 // a slotKey
	stackG       = -24
	stackDepth   = -32
	stackState   = -56 // a slotState or threadState to be stored
	stackTask    = -64
	stackScratch = -72
	// stackValues is the first of an expression's intermediate values.
	stackValues = -80
)

// An abi places Go's registers within the kernel's pt_regs.
type abi struct {
	g, sp     int16
	arguments []int16
	// pushed is what a call puts on the stack before the callee's entry.
	pushed int32
}

var abis = map[string]abi{
	// R14; and AX, BX, CX, DI, SI and R8 to R11.
	"amd64": {g: 8, sp: 152, arguments: []int16{80, 40, 88, 112, 104, 72, 64, 56, 48}, pushed: 8},
	// R28; and R0 to R15.
	"arm64": {g: 224, sp: 248, arguments: []int16{0, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120}},
}
