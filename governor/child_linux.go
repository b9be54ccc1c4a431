package governor

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/governor/internal/clocks"
	"leadfoot/internal/caller"
	"leadfoot/internal/linux/selfexec"
)

// stopTimeout is how long the governor's process gets to start, and to put the
// board back by itself, before it is killed. It may have been sent SIGSTOP.
var stopTimeout = 15 * time.Second

// A child is the harness's end of the governor's process.
type child struct {
	cmd     *exec.Cmd
	stdin   io.WriteCloser
	replies *json.Decoder
	stderr  bytes.Buffer
	ready   reply
	// timedOut is set before we kill the process.
	timedOut atomic.Bool
}

// startChild returns when the process is waiting for edges. files are its
// descriptors from logFD on.
func startChild(o job, files []*os.File) (*child, error) {
	c := &child{cmd: selfexec.Command(role)}
	if !suitsRealTime(o.Domains) {
		c.cmd.Args = append(c.cmd.Args, ordinary)
	}
	// The user's GODEBUG and GOGC are meant for the program.
	c.cmd.Env = append(caller.Environ(), "GOGC=off", "GOMAXPROCS=2")
	c.cmd.ExtraFiles, c.cmd.Stderr = files, &c.stderr
	// What is sent to the terminal's process group must not take both of us.
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdout, err := c.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if c.stdin, err = c.cmd.StdinPipe(); err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	if err := c.cmd.Start(); err != nil {
		return nil, err
	}
	defer c.killAfterTimeout().Stop()
	c.replies = json.NewDecoder(stdout)
	// Nothing may follow the value, not even a newline: input left unread means stop.
	text, err := json.Marshal(o)
	if err == nil {
		_, err = c.stdin.Write(text)
	}
	if err == nil {
		err = c.replies.Decode(&c.ready)
	}
	if err == nil && c.ready.Error == "" {
		return c, nil
	}
	_ = c.stdin.Close() // Its end is awaited next.
	_, failure := c.wait()
	return nil, errors.New(cmp.Or(c.ready.Error, fmt.Sprint(failure)))
}

func (c *child) killAfterTimeout() *time.Timer {
	return time.AfterFunc(stopTimeout, func() {
		c.timedOut.Store(true)
		_ = c.cmd.Process.Kill()
	})
}

// wait returns when the process has ended, with the reason, unless it was asked to end.
func (c *child) wait() (last reply, err error) {
	noReply := c.replies.Decode(&last)
	failure := c.cmd.Wait()
	switch words, _, _ := strings.Cut(c.stderr.String(), "\n"); {
	case last.Error != "":
		return last, errors.New(last.Error)
	case noReply == nil:
		return last, nil
	case c.timedOut.Load():
		return last, fmt.Errorf("its process did not answer for %v, so leadfoot killed it; "+
			"it was stopped, or other work left it no CPU time", stopTimeout)
	case words != "":
		return last, errors.New(words)
	case wasKilled(c.cmd.ProcessState):
		return last, errors.New("its process was killed by another program, " +
			"or by the kernel for lack of memory, which dmesg would show")
	}
	return last, cmp.Or(failure, noReply)
}

func wasKilled(state *os.ProcessState) bool {
	return state != nil && state.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
}

func (c *child) cpuTime() time.Duration {
	state := c.cmd.ProcessState
	return max(state.UserTime()+state.SystemTime()-c.ready.CPU, 0)
}

// A changeLog is the pipe on which the governor's process reports its writes.
// It is read on a timer and kept from Go's poller, so that a write wakes nobody.
type changeLog struct {
	read  int
	write *os.File
	batch [128]clocks.Change
}

func openChangeLog() (*changeLog, error) {
	var fds [2]int
	if err := unix.Pipe2(fds[:], unix.O_CLOEXEC); err != nil {
		return nil, err
	}
	_, _ = unix.FcntlInt(uintptr(fds[0]), unix.F_SETPIPE_SZ, 256<<10) // The default also does.
	return &changeLog{read: fds[0], write: os.NewFile(uintptr(fds[1]), "change log")}, unix.SetNonblock(fds[0], true)
}

func (l *changeLog) drain() (changes []clocks.Change) {
	for {
		n, _ := unix.Read(l.read, bytesOf(l.batch[:]))
		if n <= 0 {
			return changes
		}
		changes = append(changes, l.batch[:n/changeSize]...)
	}
}

func (l *changeLog) close() error { return errors.Join(unix.Close(l.read), l.write.Close()) }
