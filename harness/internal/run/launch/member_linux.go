package launch

import (
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/proc"
	"leadfoot/internal/linux/selfexec"
)

// A member is a process that does nothing but belong to our process group. A
// signal does not say how it was addressed, but if the member got it too then it
// went to the whole group.
//
// The member is held before its first instruction, so it takes no memory and its
// signals stay pending, where /proc shows them.
type member struct {
	process proc.Process
	end     func()
}

const memberRole = "member"

func init() { selfexec.Handle(memberRole, memberUnheld) }

// memberUnheld runs only where ptrace is forbidden. It ignores each signal
// that it has had, which /proc shows too.
func memberUnheld([]string) int {
	caught := make(chan os.Signal, len(selfexec.Signals))
	signal.Notify(caught, selfexec.Signals...)
	for sig := range caught {
		signal.Ignore(sig)
	}
	return 0
}

// startMember returns nil if no process can be started.
func startMember() *member {
	started, stop, gone := make(chan *member), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(gone)
		// The member is traced by this thread, and is killed if this thread dies.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		pid, err := forkMember(true)
		if err != nil {
			pid, err = forkMember(false)
		}
		if err != nil {
			close(started)
			return
		}
		started <- &member{proc.Process(pid), sync.OnceFunc(func() { close(stop); <-gone })}
		<-stop
		endMember(pid)
	}()
	return <-started
}

func forkMember(held bool) (pid int, err error) {
	// A signal that stopped the child before its exec would stop this thread too.
	var blocked, before unix.Sigset_t
	blocked.Val[0] = 1<<31 - 1 - 1<<(unix.SIGTRAP-1)
	if err := unix.PthreadSigmask(unix.SIG_BLOCK, &blocked, &before); err != nil {
		return 0, err
	}
	defer unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil) //nolint:errcheck // It worked a moment ago.
	cmd := selfexec.Command(memberRole)
	return syscall.ForkExec(cmd.Path, cmd.Args, &syscall.ProcAttr{
		Dir: "/", Env: starterEnv, Sys: &syscall.SysProcAttr{Ptrace: held, Pdeathsig: syscall.SIGKILL},
	})
}

func endMember(pid int) {
	err := unix.Kill(pid, unix.SIGKILL)
	for status := unix.WaitStatus(0); err == nil && (status == 0 || status.Stopped()); {
		_, err = unix.Wait4(pid, &status, 0, nil)
	}
}

// signals returns those that the member has had.
func (w *member) signals() (had []os.Signal) {
	if w == nil {
		return nil
	}
	mask := w.process.SignalMask("ShdPnd")
	if w.process.SignalMask("SigCgt") != 0 { // It is running.
		mask |= w.process.SignalMask("SigIgn")
	}
	for _, sig := range selfexec.Signals {
		if mask>>(sig.(syscall.Signal)-1)&1 != 0 {
			had = append(had, sig)
		}
	}
	return had
}
