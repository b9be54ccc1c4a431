package launch

import (
	"errors"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/proc"
	"leadfoot/internal/testenv"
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
		var unheld error
		err = p.Release(func(e Exec) bool {
			if unheld = e.Unheld; e.PID == p.PID {
				return true
			}
			p.Signal(unix.SIGTERM)
			for s, ok := proc.Process(p.PID).Stat(); ok && s.State != 't'; s, ok = proc.Process(p.PID).Stat() {
				time.Sleep(time.Millisecond)
			}
			return false
		})
		status, _, reapErr := p.Reap()
		if unheld != nil {
			testenv.Unavailable(t, unheld.Error())
		}
		if err != nil || reapErr != nil || status.Signal() != unix.SIGTERM {
			t.Fatalf("status %#x; %v, %v", status, err, reapErr)
		}
	}
}
