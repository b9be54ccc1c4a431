package stackprof

import "strings"

// A Role is what a stack is working for.
type Role string

// The roles. The first three after Application are what collector_j counts.
const (
	Application  Role = "application"
	MarkWorker   Role = "mark_worker"
	Assist       Role = "assist"
	Pause        Role = "pause"
	Sweep        Role = "sweep"
	WriteBarrier Role = "write_barrier"
	Scavenge     Role = "scavenge"
)

// Roles lists them all.
var Roles = []Role{Application, MarkWorker, Assist, Pause, Sweep, WriteBarrier, Scavenge}

// Marks reports whether the role is part of marking, its pauses included.
func (r Role) Marks() bool { return r == MarkWorker || r == Assist || r == Pause }

// entries has the functions through which the runtime of Go 1.19 to 1.27 takes
// on a role, and its hottest leaves for stacks without callers.
var entries = map[string]Role{
	"gcBgMarkWorker": MarkWorker, "gcDrain": MarkWorker, "markroot": MarkWorker, "scanblock": MarkWorker,
	"scanobject": MarkWorker, "scanObject": MarkWorker, "greyobject": MarkWorker, "findObject": MarkWorker,
	"scanSpan": MarkWorker, "scanObjectsSmall": MarkWorker, "scanObjectSmall": MarkWorker,
	"tryDeferToSpanScan": MarkWorker,

	"gcAssistAlloc": Assist, "gcAssistAlloc1": Assist, "gcDrainN": Assist,

	"gcStart": Pause, "gcMarkDone": Pause, "gcMarkTermination": Pause,

	"bgsweep": Sweep, "sweepone": Sweep, "deductSweepCredit": Sweep, "(*sweepLocked).sweep": Sweep,
	"(*mheap).reclaim": Sweep, "(*mspan).ensureSwept": Sweep,

	"wbBufFlush": WriteBarrier, "wbBufFlush1": WriteBarrier, "wbZero": WriteBarrier, "wbMove": WriteBarrier,
	"bulkBarrierPreWrite": WriteBarrier, "bulkBarrierPreWriteSrcOnly": WriteBarrier,
	"bulkBarrierBitmap": WriteBarrier, "typeBitsBulkBarrier": WriteBarrier,

	"bgscavenge": Scavenge, "(*pageAlloc).scavenge": Scavenge, "(*mheap).scavengeAll": Scavenge,
}

// Enter returns the role of a stack that had role r and then calls a function.
// The outermost role holds, so a barrier that a worker flushes is the worker's.
func (r Role) Enter(function string) Role {
	if r != Application {
		// gcStart sweeps what is left before it stops the world.
		if r == Pause && function == "runtime.sweepone" {
			return Sweep
		}
		return r
	}
	name, inRuntime := strings.CutPrefix(function, "runtime.")
	// The barrier's body is a local symbol of the assembler, without a package.
	if strings.HasPrefix(name, "gcWriteBarrier") {
		return WriteBarrier
	}
	name, _, _ = strings.Cut(name, ".func")
	if role, ok := entries[name]; ok && inRuntime {
		return role
	}
	return Application
}

// RoleOf returns the role of a stack, given from the root.
func RoleOf(path []string) Role {
	role := Application
	for _, function := range path {
		role = role.Enter(function)
	}
	return role
}
