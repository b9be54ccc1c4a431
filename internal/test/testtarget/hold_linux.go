package testtarget

import (
	"errors"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// RunHeld starts cmd, calls held while it is stopped just after exec, and lets
// it run. It returns when the process has ended, and leaves it for cmd.Wait to
// reap, which is the state in which observers are stopped.
func RunHeld(tb testing.TB, cmd *exec.Cmd, held func(pid int)) {
	tb.Helper()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Ptrace = true
	if err := cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	pid := cmd.Process.Pid
	wait := func(options int) {
		var err error = unix.EINTR
		for errors.Is(err, unix.EINTR) {
			err = unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), options, nil)
		}
		if err != nil {
			tb.Fatal(err)
		}
	}
	wait(unix.WSTOPPED)
	held(pid)
	if err := unix.PtraceDetach(pid); err != nil {
		tb.Fatal(err)
	}
	wait(unix.WEXITED | unix.WNOWAIT)
}
