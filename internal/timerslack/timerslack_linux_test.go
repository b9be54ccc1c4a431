package timerslack

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/testenv"
)

func TestOnlyOurOwnIdleThreadsRunLate(t *testing.T) {
	if _, _, errno := syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_GET_DUMPABLE, 0, 0); errno != 0 {
		testenv.NeedRoot(t, "changing other threads' slack in a build with cgo")
		if err := os.WriteFile("/proc/self/timerslack_ns", []byte(strconv.Itoa(int(current()))), 0); err != nil {
			testenv.Unavailable(t, err.Error())
		}
	}
	ofChild := func(start func(func() error) error) time.Duration {
		var out strings.Builder
		cmd := exec.Command("cat", "/proc/self/timerslack_ns")
		cmd.Stdout = &out
		if err := start(cmd.Run); err != nil {
			t.Fatal(err)
		}
		slack, err := time.ParseDuration(strings.TrimSpace(out.String()) + "ns")
		if err != nil {
			t.Fatal(err)
		}
		return slack
	}
	before := current()
	Loosen(1)
	Loosen(1)
	if got := ofChild(Shield); got != before {
		t.Errorf("a shielded child has %v, want %v", got, before)
	}
	if got := ofChild(func(run func() error) error { return run() }); got != Loose {
		t.Errorf("any other child has %v, want %v", got, Loose)
	}
	undo := Tighten()
	tight := current()
	if undo(); tight != time.Nanosecond || current() != Loose {
		t.Errorf("a tightened thread has %v, and %v afterwards", tight, current())
	}
}
