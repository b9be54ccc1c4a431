package run

import (
	"errors"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"

	"leadfoot/harness/internal/run/launch"
)

func TestAWrappersChildThatIsKilledAsItStartsIsPassedOver(t *testing.T) {
	child := exec.Command("sleep", "600")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	defer child.Wait() //nolint:errcheck // It was killed.
	pid := child.Process.Pid
	if err := errors.Join(child.Process.Kill(),
		unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil)); err != nil {
		t.Fatal(err)
	}
	c := &commandRun{
		session: &session{board: &simulatedBoard{}, result: Result{Started: true}}, process: &launch.Process{PID: pid},
	}
	if next := c.Loaded(pid, true); !next.Follow || c.failure != nil {
		t.Errorf("what is traced next is %v, and the run fails with %v", next, c.failure)
	}
}
