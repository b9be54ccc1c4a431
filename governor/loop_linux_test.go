package governor

import (
	"errors"
	"os"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"leadfoot/governor/internal/steering"
	"leadfoot/internal/mono"
	"leadfoot/internal/testboard"
	"leadfoot/recording"
)

// The wait for an edge has a test of its own, beside the sources.
func TestActingDoesNotAllocate(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for _, spec := range append(everyPolicy[1:], "cap:900MHz,via=userspace") {
		s := prepare(t, testboard.New(t), spec)
		must(t, s.journal.Save(s.tree))
		threads, err := steering.NewPlan(os.Getpid(), []int{0})
		must(t, err)
		// Every goroutine's allocations are counted, and the session's own log has a
		// reader that allocates.
		unread, err := openChangeLog()
		must(t, err)
		l, err := newLoop(orders{Tree: s.tree, Spec: spec, Domains: s.policy.domains, Holdings: s.holdings, Threads: threads}, int(unread.write.Fd()))
		must(t, err)
		at, thread, changes := mono.Now(), int32(unix.Gettid()), 0
		allocs := testing.AllocsPerRun(50, func() {
			for _, kind := range []recording.EdgeKind{recording.Tick, recording.CycleStart, recording.WorkerStart, recording.WorkerStop, recording.CycleEnd} {
				at = at.Add(10 * ms)
				if _, failure := l.act(recording.Edge{Kind: kind, At: at, Thread: thread}); failure != nil {
					err = failure
				}
				changes += len(l.changes)
			}
		})
		if err != nil || allocs != 0 || changes == 0 {
			t.Errorf("%s: %v allocations a cycle, %d changes; %v", spec, allocs, changes, err)
		}
		must(t, errors.Join(unread.close(), s.putBack(), s.Stop()))
	}
}
