package governor

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
	"leadfoot/internal/linux/steering"
	"leadfoot/internal/test/testboard"
	"leadfoot/recording"
)

// The wait for an edge has a test of its own, beside the sources.
func TestActingDoesNotAllocate(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for _, spec := range append(everyPolicy[1:], "cap:900MHz,via=userspace") {
		s := prepare(t, testboard.New(t), spec)
		must(t, s.journal.Save())
		threads, err := steering.Note(os.Getpid(), []int{0})
		must(t, err)
		// Every goroutine's allocations are counted, and the session's own log has a
		// reader that allocates.
		unread, err := openChangeLog()
		must(t, err)
		l, err := newLoop(job{Tree: s.tree, Spec: spec, Domains: s.policy.domains, Found: s.found, Threads: threads},
			int(unread.write.Fd()))
		must(t, err)
		at, thread, changes := mono.Now(), int32(unix.Gettid()), 0
		allocs := testing.AllocsPerRun(50, func() {
			for _, kind := range []recording.EdgeKind{recording.Tick, recording.CycleStart, recording.WorkerStart,
				recording.WorkerStop, recording.CycleEnd} {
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

func startSleeper(t *testing.T) (pid int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sleep", "600")
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // It is killed as the test ends.
	return cmd.Process.Pid
}

// bringTo sends a signal, and waits for the state that it leads to.
func bringTo(t *testing.T, pid int, signal unix.Signal, state byte) {
	t.Helper()
	must(t, unix.Kill(pid, signal))
	testboard.Await(t, "the process's state", func() bool {
		stat, _ := proc.Process(pid).Stat()
		return stat.State == state
	})
}

func TestAStoppedHarnessIsAPause(t *testing.T) {
	program, harness := startSleeper(t), startSleeper(t)
	w := pauseWatch{program: proc.Process(program), programStat: openStat(program), harnessStat: openStat(harness)}
	defer func() { must(t, errors.Join(unix.Close(w.programStat), unix.Close(w.harnessStat))) }()
	bringTo(t, harness, unix.SIGSTOP, 'T')
	running := w.paused()
	bringTo(t, program, unix.SIGKILL, 'Z')
	ended := w.paused()
	bringTo(t, harness, unix.SIGCONT, 'S')
	if resumed := w.paused(); !running || !ended || resumed {
		t.Errorf("paused while it runs: %v; once it has ended: %v; once the harness goes on: %v",
			running, ended, resumed)
	}
}

// The random policy answers each cycle with a cap as long as the cycle would be under it,
// here up to twice its length. It adds up to one more, for what the end of a run cuts off.
func TestAPauseIsNoPartOfACycle(t *testing.T) {
	s := prepare(t, testboard.New(t), "random:900MHz")
	must(t, s.journal.Save())
	program := startSleeper(t)
	o := job{Tree: s.tree, Spec: "random:900MHz", Domains: s.policy.domains, Found: s.found}
	o.Program = program
	l, err := newLoop(o, -1)
	must(t, err)
	now, tick := recording.Time(time.Second), recording.Time(0)
	// pass gives the loop its ticks for a time, and returns how long it limited.
	pass := func(d time.Duration, then recording.EdgeKind) (limited time.Duration) {
		for end := now.Add(d); now < end; {
			e := recording.Edge{Kind: then, At: end}
			if tick != 0 && tick < end {
				e = recording.Edge{Kind: recording.Tick, At: tick}
			}
			if l.limiting() {
				limited += e.At.Sub(now)
			}
			now = e.At
			tick, err = l.act(e)
			must(t, err)
		}
		return limited
	}
	pass(ms, recording.Tick)
	pass(time.Second, recording.CycleStart)
	pass(time.Second, recording.CycleEnd)
	pass(ms, recording.CycleStart)
	bringTo(t, program, unix.SIGSTOP, 'T')
	during := pass(time.Minute, recording.Tick)
	bringTo(t, program, unix.SIGCONT, 'S')
	after := pass(ms, recording.CycleEnd) + pass(5*time.Minute, recording.Tick)
	if during > lookWhileLimiting || after == 0 || after > 4*time.Second {
		t.Errorf("limited for %v in the pause, and for %v after two cycles that ran for a second", during, after)
	}
	must(t, s.putBack())
}
