// Package proc reads what the kernel tells about a process and its threads. Convert a
// process ID to a [Process], and call its methods.
package proc

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A Process is a process ID.
type Process int

func (p Process) path(name string) string { return fmt.Sprintf("/proc/%d/%s", p, name) }

// Exe returns a path that opens the process's executable, even if it was
// replaced or lies in another mount namespace.
func (p Process) Exe() string { return p.path("exe") }

// Program returns the executable's own name, or "" if it cannot be read.
func (p Process) Program() string {
	name, _ := os.Readlink(p.Exe())
	return strings.TrimSuffix(name, " (deleted)")
}

// Command returns the process's arguments, or nil if they cannot be read.
func (p Process) Command() []string { return p.list("cmdline") }

// Environment returns the variables that the process started with, or nil if
// they cannot be read.
func (p Process) Environment() []string { return p.list("environ") }

func (p Process) list(name string) []string {
	text, err := os.ReadFile(p.path(name))
	if err != nil || len(text) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00")
}

// CPUTime returns the CPU time of all its threads, or zero and false once it is
// reaped. It does not allocate.
func (p Process) CPUTime() (time.Duration, bool) {
	const schedClock = 2 // CPUCLOCK_SCHED, as clock_getcpuclockid encodes it
	var ts unix.Timespec
	if unix.ClockGettime(^int32(p)<<3|schedClock, &ts) != nil {
		return 0, false
	}
	return time.Duration(ts.Nano()), true
}

// Threads lists its threads, the main one first.
func (p Process) Threads() ([]int, error) {
	entries, err := os.ReadDir(p.path("task"))
	if err != nil {
		return nil, fmt.Errorf("listing the threads of process %d: %w", p, err)
	}
	threads := []int{int(p)}
	for _, e := range entries {
		if tid, err := strconv.Atoi(e.Name()); err == nil && tid != int(p) {
			threads = append(threads, tid)
		}
	}
	return threads, nil
}

// Children lists the children of all its threads. It reports false if the
// process is gone, or the kernel keeps no such lists.
func (p Process) Children() (children []Process, ok bool) {
	lists, _ := filepath.Glob(p.path("task/*/children"))
	for _, list := range lists {
		text, _ := os.ReadFile(list) // A thread that has ended has none.
		for word := range strings.FieldsSeq(string(text)) {
			if pid, err := strconv.Atoi(word); err == nil {
				children = append(children, Process(pid))
			}
		}
	}
	return children, len(lists) > 0
}

// Running reports whether the process exists and still has its memory.
func (p Process) Running() bool {
	s, ok := p.Stat()
	return ok && s.VirtualBytes > 0
}

// HasForked reports whether the process has a child or has waited for one. It
// says true if it cannot tell.
func (p Process) HasForked() bool {
	if children, ok := p.Children(); !ok || len(children) > 0 {
		return true
	}
	s, ok := p.Stat()
	return !ok || s.ChildFaults > 0
}

// PeakMemory returns the most resident memory, in bytes, that the current
// program has had, or zero if that cannot be read.
func (p Process) PeakMemory() int64 { return int64(p.status("VmHWM", "%d")) << 10 }

// Leader returns the process of which p is a thread, or zero if there is none.
func (p Process) Leader() Process { return Process(p.status("Tgid", "%d")) }

// SignalMask returns a set of signals from the status file, such as "SigIgn".
// Signal 1 is the lowest bit.
func (p Process) SignalMask(key string) uint64 { return p.status(key, "%x") }

func (p Process) status(key, format string) uint64 {
	text, _ := os.ReadFile(p.path("status"))
	_, rest, _ := strings.Cut(string(text), "\n"+key+":")
	var n uint64
	if _, err := fmt.Sscanf(rest, format, &n); err != nil {
		return 0
	}
	return n
}

// WaitExit returns when the process has exited, or soon after ctx is done.
func (p Process) WaitExit(ctx context.Context) {
	const lookEveryMS = 250
	// Before Linux 5.3 the descriptor is -1, which poll ignores.
	fd, err := unix.PidfdOpen(int(p), 0)
	if err == nil {
		defer unix.Close(fd) //nolint:errcheck // It was only polled.
	}
	for ctx.Err() == nil && p.Running() {
		if n, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, lookEveryMS); n > 0 {
			return
		}
	}
}
