//go:build linux

package gcstate

import "leadfoot/internal/goruntime/gobin"

// Transitions holds two instructions that between them are given all four stamps of a cycle.
// The runtime tells its CPU limiter when each pause starts and when it finishes.
type Transitions struct {
	// Start has as its second argument whether marking starts, and as its third the stamp.
	Start uint64
	// Finish has the stamp as its second argument.
	Finish uint64
}

// DecodeTransitions finds the two instructions, and checks that no call of them is inlined.
func DecodeTransitions(f *gobin.File) (t Transitions, err error) {
	const limiter = "runtime.(*gcCPULimiterState)."
	find := func(name string, callers ...code) (uint64, error) {
		callee, _ := f.Func(name)
		for _, caller := range callers {
			if caller.index(gobin.Call, callee.Entry) < 0 {
				return 0, unverified("the calls of " + name)
			}
		}
		return entrySite(f, name)
	}
	t.Start, err = find(limiter+"startGCTransition", codeOf(f, "runtime.gcStart"), codeOf(f, "runtime.gcMarkDone"))
	if err != nil {
		return t, err
	}
	t.Finish, err = find(limiter+"finishGCTransition",
		closures(f, "runtime.gcStart"), codeOf(f, "runtime.gcMarkTermination"))
	return t, err
}
