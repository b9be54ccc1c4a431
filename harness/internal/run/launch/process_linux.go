package launch

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"leadfoot/internal/caller"
	"leadfoot/internal/linux/selfexec"
	"leadfoot/internal/linux/wakeup"
)

// A Spec describes a command to start.
type Spec struct {
	Command []string
	// Env is the whole environment.
	Env []string
	// Dir, unless empty, is the folder in which the command runs. Its path must then be absolute.
	Dir string
	// Streams are standard input, output and error. Nil is the null device.
	Streams [3]*os.File
	// User, if not nil, is who runs the command.
	User *caller.User
	// OwnGroup makes the command a session, which is a process group without a
	// terminal. Signals then go to all of it, and what is left of it is killed when
	// the command is reaped.
	OwnGroup bool
}

// A Process is a command that was prepared by [Start]. The caller ends with
// [Process.Reap].
type Process struct {
	PID int

	request  request
	starter  *os.File
	ownGroup bool

	// requests are for the tracer, until untraced is closed.
	requests chan func(*tracer)
	untraced chan struct{}

	mu     sync.Mutex
	reaped bool
}

// Start makes the command's process, which runs nothing of the command's until
// [Process.Run].
func Start(s Spec) (*Process, error) {
	path, err := Find(s.Command[0])
	if err != nil {
		return nil, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", s.Command[0], err)
	}
	p := &Process{
		request: request{path, s.Dir, s.Command, s.Env, s.User},
		starter: os.NewFile(uintptr(pair[0]), "starter"), ownGroup: s.OwnGroup,
		requests: make(chan func(*tracer)), untraced: make(chan struct{}),
	}
	p.PID, err = forkStarter(s, pair[1])
	if err = errors.Join(err, unix.Close(pair[1])); err == nil {
		if _, err = p.starter.Read(make([]byte, 1)); err != nil {
			_, _, reapErr := p.Reap()
			return nil, fmt.Errorf("starting %s: %w", s.Command[0], errors.Join(err, reapErr))
		}
		return p, nil
	}
	return nil, fmt.Errorf("starting %s: %w", s.Command[0], errors.Join(err, p.starter.Close()))
}

func forkStarter(s Spec, control int) (pid int, err error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return 0, err
	}
	defer null.Close() //nolint:errcheck // Nothing was written.
	var files []uintptr
	for _, f := range s.Streams {
		if f == nil {
			f = null
		}
		files = append(files, f.Fd())
	}
	files = append(withInherited(files), uintptr(control))
	cmd := selfexec.Command(starterRole, strconv.Itoa(len(files)-1))
	defer runtime.KeepAlive(s)
	err = wakeup.WithOriginalSlack(func() error {
		pid, err = syscall.ForkExec(cmd.Path, cmd.Args, &syscall.ProcAttr{
			Env: starterEnv, Files: files, Sys: &syscall.SysProcAttr{Setsid: s.OwnGroup},
		})
		return err
	})
	return pid, err
}

// withInherited adds the descriptors above 2 that our own parent passed on, as
// a shell does for 3<file or <(command), at their own numbers.
func withInherited(files []uintptr) []uintptr {
	const closed = ^uintptr(0)
	open, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		fd, err := strconv.Atoi(entry.Name())
		if err != nil || fd <= 2 {
			continue
		}
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err != nil || flags&unix.FD_CLOEXEC != 0 {
			continue
		}
		for len(files) <= fd {
			files = append(files, closed)
		}
		files[fd] = uintptr(fd)
	}
	return files
}

// Confine keeps the command to the first cpus of the CPUs that it may use, which
// is then also its GOMAXPROCS. It is for before [Process.Run].
func (p *Process) Confine(cpus int) {
	var set unix.CPUSet
	if unix.SchedGetaffinity(p.PID, &set) != nil {
		return
	}
	for cpu, kept := 0, 0; set.Count() > cpus; cpu++ {
		if set.IsSet(cpu) {
			if kept++; kept > cpus {
				set.Clear(cpu)
			}
		}
	}
	_ = unix.SchedSetaffinity(p.PID, &set) // Whoever needs the limit can see that it was passed.
}

// Path returns the file that the command names.
func (p *Process) Path() string { return p.request.Path }

// open lets the starter run the command.
func (p *Process) open() error { return gob.NewEncoder(p.starter).Encode(p.request) }

// execError waits until the starter has replaced itself or failed to.
func (p *Process) execError() error {
	errno := make([]byte, 1)
	if n, _ := p.starter.Read(errno); n == 0 {
		return nil
	}
	return whyNotExecutable(p.request.Args[0], syscall.Errno(errno[0]))
}

// Signal sends sig to the command unless it has been reaped.
func (p *Process) Signal(sig syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.reaped {
		p.kill(sig)
	}
}

// kill has nothing to report: the command may have changed its user, and would
// then refuse anyone.
func (p *Process) kill(sig syscall.Signal) {
	if !p.ownGroup || unix.Kill(-p.PID, sig) != nil {
		_ = unix.Kill(p.PID, sig)
	}
}

// Wait blocks until the command has exited. Its process ID and CPU clock stay
// valid until [Process.Reap].
func (p *Process) Wait() error {
	_, err := peek(unix.P_PID, p.PID, 0)
	return err
}

// Reap waits for the command and releases it. Before [Process.Run] it calls
// the command off.
func (p *Process) Reap() (status unix.WaitStatus, usage unix.Rusage, err error) {
	if err := errors.Join(p.starter.Close(), p.Wait()); err != nil {
		return 0, usage, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reaped = true; p.ownGroup {
		p.kill(unix.SIGKILL)
	}
	_, err = unix.Wait4(p.PID, &status, 0, &usage)
	return status, usage, err
}
