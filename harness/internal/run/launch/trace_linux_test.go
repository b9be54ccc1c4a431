package launch

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/proc"
	"leadfoot/internal/test/testenv"
)

func TestOwnThreadIsGoneAfterwards(t *testing.T) {
	for range 200 {
		var tid int
		onOwnThread(func() { tid = unix.Gettid() })
		if err := unix.Tgkill(unix.Getpid(), tid, 0); !errors.Is(err, unix.ESRCH) {
			t.Fatalf("thread %d is still there: %v", tid, err)
		}
	}
}

// While its child is being looked at, the wrapper stops for the tracer on its way
// to a signal.
func TestAWrappersStopIsNotTakenForItsExit(t *testing.T) {
	for range 10 {
		p, err := Start(Spec{Command: []string{"sh", "-c", "/bin/true & wait; exit 3"}})
		if err != nil {
			t.Fatal(err)
		}
		err = p.Run(onLoaded(func(pid int) Next {
			if pid == p.PID {
				return Next{Follow: true}
			}
			p.Signal(unix.SIGTERM)
			for s, ok := proc.Process(p.PID).Stat(); ok && s.State != 't'; s, ok = proc.Process(p.PID).Stat() {
				time.Sleep(time.Millisecond)
			}
			return Next{}
		}))
		status, _, reapErr := p.Reap()
		if errors.Is(err, ErrNotHeld) {
			testenv.Unavailable(t, err.Error())
		}
		if err != nil || reapErr != nil || status.Signal() != unix.SIGTERM {
			t.Fatalf("status %#x; %v, %v", status, err, reapErr)
		}
	}
}

type onLoaded func(pid int) Next

func (f onLoaded) Loaded(pid int, _ bool) Next { return f(pid) }
func (onLoaded) RuntimeStarted(int) bool       { return true }
func (onLoaded) Leaving(_, _ int)              {}

func TestAMemberShowsItsSignalsWithAndWithoutPtrace(t *testing.T) {
	for _, held := range []bool{true, false} {
		runtime.LockOSThread()
		pid, err := forkMember(held)
		if err != nil {
			testenv.Unavailable(t, err.Error())
		}
		w := &member{process: proc.Process(pid)}
		for !held && !asleep(w.process) {
			time.Sleep(10 * time.Millisecond)
		}
		if had := w.signals(); len(had) > 0 {
			t.Errorf("held is %t, and at first it has had %v", held, had)
		}
		want := []os.Signal{unix.SIGTERM, unix.SIGUSR1}
		err = errors.Join(unix.Kill(pid, unix.SIGTERM), unix.Kill(pid, unix.SIGUSR1))
		// One that runs hides a signal while it handles it, and must show it again afterwards.
		for giveUp := time.Now().Add(time.Minute); time.Now().Before(giveUp); time.Sleep(10 * time.Millisecond) {
			if (held || asleep(w.process)) && slices.Equal(w.signals(), want) {
				break
			}
		}
		if had := w.signals(); err != nil || !slices.Equal(had, want) {
			t.Errorf("held is %t, and it has had %v; %v", held, had, err)
		}
		endMember(pid)
		runtime.UnlockOSThread()
	}
}

// asleep reports whether a Go program has used no CPU time for a while.
func asleep(p proc.Process) bool {
	before, _ := p.CPUTime()
	time.Sleep(100 * time.Millisecond)
	after, _ := p.CPUTime()
	s, _ := p.Stat()
	return after == before && s.State == 'S'
}
