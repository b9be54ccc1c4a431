package stackprof

import (
	"math"
	"slices"
	"strings"

	"leadfoot/recording"
)

// A repairer completes the stacks that an arm64 kernel cuts. That kernel
// follows frame pointers only to higher addresses, so it stops at
// runtime.systemstack whenever the thread's own stack lies above the
// goroutine's. What ran there is known; who asked for it is estimated.
type repairer struct {
	*Profile
	// allocating has each thread's latest stack from runtime.mallocgc outwards.
	allocating map[int32][]uint32
	// callers has the latest whole stack outside each function that was seen on
	// the system stack.
	callers map[string][]uint32
	made    map[string]uint32
}

const systemStack = "runtime.systemstack"

func newRepairer(p *Profile) *repairer {
	return &repairer{p, map[int32][]uint32{}, map[string][]uint32{}, map[string]uint32{}}
}

// repair returns the sample's stack, and whether any of it is an estimate.
func (r *repairer) repair(sample recording.StackSample) (stack []uint32, estimated bool) {
	stack = sample.Stack
	for i, id := range stack {
		switch function := r.function(id); {
		case strings.HasPrefix(function, "runtime.mallocgc"): // Go 1.27 has one for each small size.
			r.allocating[sample.Thread] = append(r.allocating[sample.Thread][:0], stack[i:]...)
		case function != systemStack || i == 0:
		case i < len(stack)-1:
			callee := r.function(stack[i-1])
			r.callers[callee] = append(r.callers[callee][:0], stack[i+1:]...)
		default:
			outer, estimated := r.outer(r.function(stack[i-1]), sample.Thread)
			return slices.Concat(stack, outer), estimated
		}
	}
	return stack, false
}

func (r *repairer) outer(callee string, thread int32) (stack []uint32, estimated bool) {
	switch {
	case strings.HasPrefix(callee, "runtime.gcBgMarkWorker."):
		return []uint32{r.named("runtime.gcBgMarkWorker")}, false
	case strings.HasPrefix(callee, "runtime.gcAssistAlloc.") && r.allocating[thread] != nil:
		stack = []uint32{r.named("runtime.gcAssistAlloc")}
		// Go 1.27's functions for small sizes do the work of deductAssistCredit themselves.
		if r.function(r.allocating[thread][0]) == "runtime.mallocgc" {
			stack = append(stack, r.named("runtime.deductAssistCredit"))
		}
		return append(stack, r.allocating[thread]...), true
	case r.callers[callee] != nil:
		return r.callers[callee], true
	}
	return []uint32{r.named("[caller lost]")}, true
}

// named returns a location for a function. These count down from the largest
// ID, as recorded ones count up.
func (r *repairer) named(function string) uint32 {
	if r.made[function] == 0 {
		id := math.MaxUint32 - uint32(len(r.made))
		r.made[function], r.locations[id] = id, []recording.Frame{{Function: function}}
	}
	return r.made[function]
}
