// Package proc reads what the harness needs to know about a process.
package proc

import (
	"bytes"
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

// CPUTime returns the CPU time of all its threads, or zero once it is reaped.
func (p Process) CPUTime() time.Duration {
	const schedClock = 2 // CPUCLOCK_SCHED, as clock_getcpuclockid encodes it
	var ts unix.Timespec
	if unix.ClockGettime(^int32(p)<<3|schedClock, &ts) != nil {
		return 0
	}
	return time.Duration(ts.Nano())
}

// stat returns a numeric field of /proc/PID/stat, numbered as in proc(5).
func (p Process) stat(field int) (uint64, bool) {
	text, err := os.ReadFile(p.path("stat"))
	if err != nil {
		return 0, false
	}
	// The second field is the name, which may hold spaces and brackets.
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	if field-3 >= len(fields) {
		return 0, false
	}
	n, err := strconv.ParseUint(fields[field-3], 10, 64)
	return n, err == nil
}

// Running reports whether the process exists and still has its memory.
func (p Process) Running() bool {
	const virtualSize = 23
	size, ok := p.stat(virtualSize)
	return ok && size > 0
}

// HasForked reports whether the process has a child or has waited for one. It
// says true if it cannot tell.
func (p Process) HasForked() bool {
	lists, _ := filepath.Glob(p.path("task/*/children"))
	for _, list := range lists {
		if children, _ := os.ReadFile(list); len(children) > 0 {
			return true
		}
	}
	const childMinorFaults = 11
	faults, ok := p.stat(childMinorFaults)
	return !ok || faults > 0 || len(lists) == 0
}

// PeakMemory returns the most resident memory, in bytes, that the current
// program has had, or zero if that cannot be read.
func (p Process) PeakMemory() int64 { return p.status("VmHWM") << 10 }

// Leader returns the process of which p is a thread, or zero if there is none.
func (p Process) Leader() Process { return Process(p.status("Tgid")) }

func (p Process) status(key string) int64 {
	text, _ := os.ReadFile(p.path("status"))
	_, rest, _ := strings.Cut(string(text), "\n"+key+":")
	var n int64
	if _, err := fmt.Sscan(rest, &n); err != nil {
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
