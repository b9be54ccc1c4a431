// Package gccontrol changes GOGC and GOMEMLIMIT in the memory of a running Go program, and puts them back.
//
// Take the process's lock ([proc.Process.Lock]), and [Open] its controller. [Controller.Set] notes the program's own
// values in a journal before it writes. [PutBack] works from that journal, so any process can call it.
//
// The runtime does not support this. None of the values is a pointer, and it reads each afresh when it needs it.
package gccontrol

import (
	"encoding/binary"
	"errors"
	"fmt"
	"go/version"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime"
	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/internal/goruntime/gobin"
	"leadfoot/internal/linux/proc"
)

// releases are those whose programs the tests have written to.
var releases = []string{
	"go1.19", "go1.20", "go1.21", "go1.22", "go1.23", "go1.24", "go1.25", "go1.26", "go1.27",
}

// Offsets in runtime.gcController, from the three fields that a [gcstate.Layout] finds. They are the same on every
// architecture.
const (
	// From gcPercent.
	memoryLimit, heapMinimum = 8, 16
	// Before lastHeapGoal.
	gcPercentHeapGoal = 24
	// From lastHeapGoal.
	lastStackScan, globalsScan, heapMarked = 32, 48, 56
	// From assistTime.
	heapFree, totalAlloc, totalFree, mappedReady = 96, 104, 112, 120
)

var le = binary.LittleEndian

// A Controller is the part of one program's runtime that decides when to collect.
type Controller struct {
	process proc.Process
	// memory stays with the program that it was opened on. Once that has ended or has run another program,
	// nothing can be read or written through it, whatever has become of the process's ID.
	memory  *os.File
	layout  gcstate.Layout
	bias    uint64
	started uint64
}

// Open finds the controller of a program of a tested release. mode is os.O_RDONLY or os.O_RDWR. The caller closes it.
func Open(pid, mode int) (*Controller, error) {
	// The memory is opened first and read last, which shows that all in between was of the same program.
	memory, err := os.OpenFile(fmt.Sprintf("/proc/%d/mem", pid), mode, 0)
	if err != nil {
		return nil, err
	}
	c := &Controller{process: proc.Process(pid), memory: memory}
	if err := c.find(); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

var errUntested = errors.New("writing is tested only with " + releases[0] + " to " + releases[len(releases)-1])

func (c *Controller) find() error {
	file, err := gobin.OpenProcess(int(c.process))
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	// Experiments follow the number, as in "go1.26.1-X:nogreenteagc" and "go1.24.1 X:boringcrypto".
	release, _, _ := strings.Cut(file.GoVersion, " ")
	if !slices.Contains(releases, version.Lang(release)) {
		return fmt.Errorf("it was built with %s, and %w", file.GoVersion, errUntested)
	}
	if c.layout, err = gcstate.Decode(file); err != nil {
		return err
	}
	if c.layout.Settings == 0 || c.layout.Goal == 0 || c.layout.MarkTimes == 0 {
		return fmt.Errorf("%w: cannot find the collector's settings", gcstate.ErrUnverified)
	}
	if c.bias, err = file.Bias(int(c.process)); err != nil {
		return err
	}
	var started [8]byte
	if err := c.readAt(started[:], c.layout.InitTime); err != nil {
		return err
	}
	if c.started = le.Uint64(started[:]); c.started == 0 {
		return errStarting
	}
	return nil
}

var errStarting = errors.New("its runtime has not started yet")

// Started returns when the runtime started, on the program's own clock. No later program has the same value.
func (c *Controller) Started() uint64 { return c.started }

// Close releases the program's memory.
func (c *Controller) Close() error { return c.memory.Close() }

func (c *Controller) readAt(into []byte, addr uint64) error {
	_, err := c.memory.ReadAt(into, int64(addr+c.bias))
	if errors.Is(err, io.EOF) {
		return gcstate.ErrGone
	}
	return err
}

func (c *Controller) writeAt(addr, value uint64, size int) error {
	// File.WriteAt would try again for ever when nothing can be written.
	n, err := unix.Pwrite(int(c.memory.Fd()), le.AppendUint64(nil, value)[:size], int64(addr+c.bias))
	if err == nil && n < size {
		return gcstate.ErrGone
	}
	return err
}

// A State is one reading of a controller.
type State struct {
	goruntime.Values
	// LiveBytes is the heap that the last cycle kept, and OverheadBytes is the runtime's memory outside the heap.
	// GOMEMLIMIT counts both.
	LiveBytes, OverheadBytes int64
	// AllocatedBytes counts all that the program has ever allocated.
	AllocatedBytes int64
	// Procs is GOMAXPROCS, or zero if that is not known.
	Procs int

	minimum, goal, roots uint64
}

func (c *Controller) read() (State, error) {
	l := c.layout
	b := make([]byte, l.MarkTimes+mappedReady+8-l.Settings)
	err := c.readAt(b, l.Settings)
	var procs [4]byte
	if err == nil && l.Procs != 0 {
		err = c.readAt(procs[:], l.Procs)
	}
	word := func(addr uint64) uint64 { return le.Uint64(b[addr-l.Settings:]) }
	allocated := word(l.MarkTimes + totalAlloc)
	heap := word(l.MarkTimes+heapFree) + allocated - word(l.MarkTimes+totalFree)
	return State{
		Values: goruntime.Values{Percent: int32(le.Uint32(b)), LimitBytes: int64(word(l.Settings + memoryLimit))},

		LiveBytes:      int64(word(l.Goal + heapMarked)),
		OverheadBytes:  max(int64(word(l.MarkTimes+mappedReady)-heap), 0),
		AllocatedBytes: int64(allocated),
		Procs:          int(le.Uint32(procs[:])),

		minimum: word(l.Settings + heapMinimum),
		goal:    word(l.Goal - gcPercentHeapGoal),
		roots:   word(l.Goal+lastStackScan) + word(l.Goal+globalsScan),
	}, err
}

// minimumFor is the least heap goal. For GOGC=off the product overflows, as it does in the runtime.
func minimumFor(percent int32) uint64 { return (4 << 20) * uint64(percent) / 100 }

// goalFor is the size of heap at which the next cycle would end, were there no memory limit.
func (s State) goalFor(percent int32) uint64 {
	if percent < 0 {
		return math.MaxUint64
	}
	live := uint64(s.LiveBytes)
	return max(live+(live+s.roots)*uint64(percent)/100, minimumFor(percent))
}

// The runtime changes several values in turn at the end of a cycle, so one reading can fall between them.
const (
	readings    = 200
	readingsGap = 5 * time.Millisecond
)

// Read returns the controller's state, once its values prove to be related as the runtime relates them.
func (c *Controller) Read() (s State, err error) {
	for range readings {
		if s, err = c.read(); err != nil {
			return s, err
		}
		inRange := s.Percent >= goruntime.PercentOff && s.LimitBytes >= 0 && s.LiveBytes >= 0
		if inRange && s.minimum == minimumFor(s.Percent) && s.goal == s.goalFor(s.Percent) {
			return s, nil
		}
		time.Sleep(readingsGap)
	}
	return s, fmt.Errorf("%w: its heap goal of %d bytes and its least goal of %d do not follow from %v",
		gcstate.ErrUnverified, s.goal, s.minimum, s.Values)
}

func (c *Controller) writeLimit(bytes int64) error {
	return c.writeAt(c.layout.Settings+memoryLimit, uint64(bytes), 8)
}

// writePercent also writes the heap goal, as debug.SetGCPercent does. Otherwise the old goal would hold until the
// next cycle ends, and after GOGC=off no cycle would start.
func (c *Controller) writePercent(percent int32) error {
	if err := c.writeAt(c.layout.Settings+heapMinimum, minimumFor(percent), 8); err != nil {
		return err
	}
	if err := c.writeAt(c.layout.Settings, uint64(percent), 4); err != nil {
		return err
	}
	// A cycle that ends meanwhile writes a goal too, perhaps from the old percentage. So look again.
	for i := range readings {
		s, err := c.read()
		if err != nil || s.Percent != percent || i > 0 && s.goal == s.goalFor(percent) {
			return err
		}
		if err := c.writeAt(c.layout.Goal-gcPercentHeapGoal, s.goalFor(percent), 8); err != nil {
			return err
		}
		time.Sleep(readingsGap)
	}
	return errors.New("the heap goal does not keep the value that was written")
}

// write changes the values that differ. The lower of the two memory limits holds while GOGC changes.
func (c *Controller) write(from, to goruntime.Values) error {
	if to.LimitBytes < from.LimitBytes {
		if err := c.writeLimit(to.LimitBytes); err != nil {
			return err
		}
	}
	if to.Percent != from.Percent {
		if err := c.writePercent(to.Percent); err != nil {
			return err
		}
	}
	if to.LimitBytes > from.LimitBytes {
		return c.writeLimit(to.LimitBytes)
	}
	return nil
}
