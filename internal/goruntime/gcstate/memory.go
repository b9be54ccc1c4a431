//go:build linux

package gcstate

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/mono"
	"leadfoot/recording"
)

var le = binary.LittleEndian

// ErrGone says that the process has ended or now runs another program.
var ErrGone = errors.New("the program's memory is gone")

// A Process says where one process keeps the variables. It is plain data.
type Process struct {
	PID    int
	Layout Layout
	// Bias is added to the layout's addresses.
	Bias uint64
	// Ahead is how far the process's monotonic clock is ahead of ours, which is
	// zero unless it has a time namespace of its own.
	Ahead time.Duration
	// Transitions is zero unless the stamps are taken from there, and not from watchpoints.
	Transitions Transitions
}

// ClockAhead returns the value for [Process.Ahead].
func ClockAhead(pid int) time.Duration {
	offset := func(process string) time.Duration {
		// A kernel without the file has no time namespaces.
		text, _ := os.ReadFile("/proc/" + process + "/timens_offsets")
		var seconds, rest time.Duration
		_, _ = fmt.Sscanf(string(text), "monotonic %d %d", &seconds, &rest)
		return seconds*time.Second + rest
	}
	return offset(fmt.Sprint(pid)) - offset("self")
}

// Memory reads a process's variables without allocating or stopping it. One
// goroutine uses it at a time.
//
// It goes through /proc/PID/mem, because that descriptor stays with the program
// that it was opened on, whatever becomes of the process's id or its privileges,
// and can be handed to another process.
type Memory struct {
	Process
	fd int

	work, again [workReach + 128]byte
	controller  [controllerReach + 40]byte
}

// OpenMemory opens the memory of a process. The caller closes it.
func OpenMemory(p Process) (*Memory, error) {
	fd, err := unix.Open(fmt.Sprintf("/proc/%d/mem", p.PID), unix.O_RDONLY|unix.O_CLOEXEC|unix.O_LARGEFILE, 0)
	if err != nil {
		return nil, fmt.Errorf("reading the program's memory: %w%s", err, ptraceAdvice(err, PtraceScope()))
	}
	return AdoptMemory(p, fd), nil
}

// PtraceScope returns kernel.yama.ptrace_scope, which is "0" without Yama.
func PtraceScope() string {
	text, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	return cmp.Or(strings.TrimSpace(string(text)), "0")
}

func ptraceAdvice(err error, scope string) string {
	switch {
	case !errors.Is(err, os.ErrPermission):
		return ""
	case scope == "0":
		return ": it is another user's or has made itself undumpable; use sudo, or give the container CAP_SYS_PTRACE"
	case scope == "3":
		return ": kernel.yama.ptrace_scope is 3, which binds root too; boot with a lower value"
	}
	return fmt.Sprintf(`: kernel.yama.ptrace_scope is %s; use sudo, or run "sudo sysctl kernel.yama.ptrace_scope=0"`,
		scope)
}

// AdoptMemory takes over another process's [Memory.FD].
func AdoptMemory(p Process, fd int) *Memory { return &Memory{Process: p, fd: fd} }

// FD returns the descriptor, which m still owns.
func (m *Memory) FD() int { return m.fd }

// Close releases the descriptor.
func (m *Memory) Close() error { return unix.Close(m.fd) }

// read does not tell the scheduler of its system call, since that would wake
// the monitor thread at every poll. Unlike pread, preadv takes its offset in the
// same way on every architecture.
func (m *Memory) read(into []byte, addr uint64) error {
	vector, at := unix.Iovec{Base: &into[0]}, addr+m.Bias
	vector.SetLen(len(into))
	for {
		n, _, errno := unix.RawSyscall6(unix.SYS_PREADV,
			uintptr(m.fd), uintptr(unsafe.Pointer(&vector)), 1, uintptr(at), uintptr(at>>32), 0)
		switch {
		case errno == unix.EINTR:
		case errno != 0:
			return errno
		case int(n) < len(into):
			return ErrGone
		default:
			return nil
		}
	}
}

// InitTime returns when the runtime started, or zero if it has not yet.
func (m *Memory) InitTime() (recording.Time, error) {
	first, second := m.work[:8], m.again[:8]
	if err := m.read(first, m.Layout.InitTime); err != nil {
		return 0, err
	}
	if err := m.read(second, m.Layout.InitTime); err != nil || le.Uint64(first) == 0 || !bytes.Equal(first, second) {
		return 0, err
	}
	return recording.Time(le.Uint64(first)).Add(-m.Ahead), nil
}

// Settings returns the collector's settings. They mean something only once
// [Memory.InitTime] is not zero, and if the layout has them.
func (m *Memory) Settings() (recording.Settings, error) {
	s, b := recording.Settings{At: mono.Now()}, m.work[:16]
	if err := m.read(b, m.Layout.Settings); err != nil {
		return s, err
	}
	s.GCPercent = int(int32(le.Uint32(b)))
	if limit := int64(le.Uint64(b[8:])); limit != math.MaxInt64 {
		s.MemoryLimitBytes = max(1, limit) // Zero would say that there is no limit.
	}
	if m.Layout.Procs == 0 {
		return s, nil
	}
	err := m.read(b[:4], m.Layout.Procs)
	s.Procs = int(int32(le.Uint32(b)))
	return s, err
}

// Refresh brings s up to date if a stamp has changed, which takes one system
// call to find out, and otherwise only sets its time.
func (m *Memory) Refresh(s *Snapshot) error {
	now := Snapshot{At: mono.Now()}
	if err := m.read(m.work[:32], m.Layout.Stamps); err != nil {
		return err
	}
	for i := range now.Stamps {
		now.Stamps[i] = recording.Time(le.Uint64(m.work[8*i:]))
	}
	if now.Shift(m.Ahead); now.Stamps != s.Stamps || s.Starting() {
		return m.Read(s)
	}
	s.At = now.At
	return nil
}

// Read fills s, or leaves it alone if it fails. s is zero or an earlier reading
// of this program. The count and the stamps are read before and after the rest,
// so that all of it belongs to one phase.
func (m *Memory) Read(s *Snapshot) error {
	l := &m.Layout
	workAt := cmp.Or(l.Forced, l.Cycles)
	work := m.work[:max(l.Stamps+40, l.Heap+24)-workAt]
	controllerAt := cmp.Or(l.Goal, l.MarkTimes)
	controller := m.controller[:l.MarkTimes+40-controllerAt]
	phase := m.again[:l.Stamps+32-l.Cycles]
	if err := m.read(phase, l.Cycles); err != nil {
		return err
	}
	var at recording.Time
	for settled := false; !settled; {
		at = mono.Now()
		if l.MarkTimes != 0 {
			if err := m.read(controller, controllerAt); err != nil {
				return err
			}
		}
		if err := m.read(work, workAt); err != nil {
			return err
		}
		settled = bytes.Equal(phase, work[l.Cycles-workAt:][:len(phase)])
		copy(phase, work[l.Cycles-workAt:])
	}

	word := func(b []byte, i int) int64 { return int64(le.Uint64(b[8*i:])) }
	earlierMark, earlierCycles := s.Stamps[Mark], s.Cycles
	*s = Snapshot{
		At:     at,
		Halves: l.Stores[0].Size < 8,
		Pause:  time.Duration(word(work[l.Stamps-workAt:], 4)),
		Cycles: le.Uint32(work[l.Cycles-workAt:]),
		Procs:  int32(le.Uint32(work[l.Cycles+8-workAt:])),
	}
	for i := range s.Stamps {
		s.Stamps[i] = recording.Time(word(work[l.Stamps-workAt:], i))
	}
	if l.Forced != 0 {
		s.Forced = work[0]
	}
	if l.Heap != 0 {
		heap := work[l.Heap-workAt:]
		s.Heap = [3]int64{word(heap, 0), word(heap, 1), word(heap, 2)}
	}
	if l.Goal != 0 {
		s.Goal = word(controller, 0)
	}
	if l.MarkTimes != 0 {
		times := controller[l.MarkTimes-controllerAt:]
		s.Assist, s.Dedicated = time.Duration(word(times, 0)), time.Duration(word(times, 1))
		s.Fractional, s.Idle = time.Duration(word(times, 2)), time.Duration(word(times, 3))
		s.MarkStart = recording.Time(word(times, 4))
	}
	s.Shift(m.Ahead)
	// The runtime raises the count just before it notes the start of marking.
	if !s.counted() && s.Stamps[Mark] == earlierMark {
		s.Cycles = earlierCycles
	}
	return nil
}
