package harness

import (
	"errors"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"

	"leadfoot/harness/internal/launch"
)

func TestAWrappersChildThatIsKilledAsItStartsIsPassedOver(t *testing.T) {
	child := exec.Command("sleep", "600")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	defer child.Wait() //nolint:errcheck // It was killed.
	pid := child.Process.Pid
	if err := errors.Join(child.Process.Kill(), unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil)); err != nil {
		t.Fatal(err)
	}
	c := &commandRun{run: &run{stage: &simStage{}, result: Result{Started: true}}, process: &launch.Process{PID: pid}}
	if follow := c.visit(launch.Exec{PID: pid}); !follow || c.failure != nil {
		t.Errorf("follow is %v, and the run fails with %v", follow, c.failure)
	}
}
