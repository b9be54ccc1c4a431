package stackprof

import (
	"slices"
	"strings"
	"testing"

	"leadfoot/recording"
)

func TestRoles(t *testing.T) {
	for path, want := range map[string]Role{
		"main.f runtime.mallocgc": Application,
		"main.bgsweep sweepone":   Application,
		"runtime.gcBgMarkWorker runtime.systemstack runtime.gcDrain runtime.wbBufFlush":      MarkWorker,
		"runtime.systemstack runtime.gcBgMarkWorker.func2":                                   MarkWorker,
		"main.f runtime.mallocgc runtime.gcAssistAlloc runtime.gcDrainN runtime.scanObject":  Assist,
		"main.f runtime.mallocgc runtime.(*mcentral).cacheSpan runtime.(*sweepLocked).sweep": Sweep,
		"main.f runtime.gcStart runtime.stopTheWorldWithSema":                                Pause,
		"main.f runtime.gcStart runtime.sweepone":                                            Sweep,
		"main.f gcWriteBarrier runtime.wbBufFlush runtime.findObject":                        WriteBarrier,
		"main.f runtime.gcWriteBarrier2":                                                     WriteBarrier,
		"runtime.bgscavenge runtime.madvise [kernel]":                                        Scavenge,
	} {
		if got := RoleOf(strings.Fields(path)); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

func TestStacksCutAtTheSystemStack(t *testing.T) {
	r := newRepairer(&Profile{locations: map[uint32][]recording.Frame{}})
	for _, step := range []struct {
		thread        int32
		stack, prefix string
		estimated     bool
	}{
		{1, "runtime.systemstack runtime.gcBgMarkWorker.func2", "runtime.gcBgMarkWorker ", false},
		{1, "runtime.systemstack runtime.gcAssistAlloc.func2", "[caller lost] ", true},
		{1, "main.f runtime.mallocgc runtime.alloc runtime.systemstack runtime.alloc.func1", "", false},
		{2, "main.g runtime.mallocgc", "", false},
		{1, "runtime.systemstack runtime.gcAssistAlloc.func2",
			"main.f runtime.mallocgc runtime.deductAssistCredit runtime.gcAssistAlloc ", true},
		{2, "runtime.systemstack runtime.alloc.func1", "main.f runtime.mallocgc runtime.alloc ", true},
		{2, "runtime.systemstack", "", false},
		{2, "main.h runtime.mallocgcTinySC2", "", false},
		{2, "runtime.systemstack runtime.gcAssistAlloc.func2",
			"main.h runtime.mallocgcTinySC2 runtime.gcAssistAlloc ", true},
	} {
		sample := recording.StackSample{Thread: step.thread}
		for _, name := range slices.Backward(strings.Fields(step.stack)) {
			sample.Stack = append(sample.Stack, r.named(name))
		}
		stack, estimated := r.repair(sample)
		var names []string
		for _, id := range slices.Backward(stack) {
			names = append(names, r.function(id))
		}
		if got := strings.Join(names, " "); got != step.prefix+step.stack || estimated != step.estimated {
			t.Errorf("%s became %s (estimated: %v)", step.stack, got, estimated)
		}
	}
}
