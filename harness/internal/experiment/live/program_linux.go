package live

import (
	"errors"
	"fmt"
	"os"

	"leadfoot/internal/goruntime/gccontrol"
	"leadfoot/internal/linux/proc"
)

// A program is what a process runs. It differs from any later program that has the same process ID.
type program struct {
	PID        int
	StartTicks uint64
	Path       string
	// RuntimeStart is when its Go runtime started, or zero if that runtime cannot be read.
	RuntimeStart uint64
}

func programOf(pid int) program {
	stat, _ := proc.Process(pid).Stat() // A process that is gone has no start.
	p := program{PID: pid, StartTicks: stat.StartTicks, Path: proc.Process(pid).Program()}
	if c, err := gccontrol.Open(pid, os.O_RDONLY); err == nil {
		p.RuntimeStart = c.Started()
		_ = c.Close() // It was only read.
	}
	return p
}

func (p program) process() proc.Process { return proc.Process(p.PID) }

func (p program) ended() error {
	return fmt.Errorf("process %d has exited or restarted; give its new ID with --pid", p.PID)
}

// checkSame fails if the process no longer runs the program.
func (p program) checkSame() error {
	now := programOf(p.PID)
	if p.RuntimeStart == 0 {
		now.RuntimeStart = 0
	}
	if now != p {
		return p.ended()
	}
	return nil
}

// open opens the controller of this program, and of no later one.
func (p program) open(mode int) (*gccontrol.Controller, error) {
	c, err := gccontrol.Open(p.PID, mode)
	if err == nil && c.Started() != p.RuntimeStart {
		return nil, errors.Join(p.ended(), c.Close())
	}
	return c, err
}

func (p program) read() (gccontrol.State, error) {
	c, err := p.open(os.O_RDONLY)
	if err != nil {
		return gccontrol.State{}, err
	}
	defer c.Close() //nolint:errcheck // It is only read.
	return c.Read()
}
