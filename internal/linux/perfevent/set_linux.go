// Package perfevent opens perf events on every thread of a process, present
// and future, and reads what they record.
package perfevent

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/proc"
	"leadfoot/internal/linux/sysfs"
)

// bitInheritThread keeps an event out of child processes. It needs Linux 5.13.
const bitInheritThread = 1 << 35

// A Spec describes events that share one ring on each CPU.
type Spec struct {
	// What names the events in errors, such as "hardware watchpoints".
	What string
	// Attrs holds what differs between kinds of event: type, config, period,
	// wake-ups. Open adds inheritance and the clock. Every record gets its
	// thread and time, and a sample its IP.
	// Sample_type may add ADDR, PERIOD, CALLCHAIN, REGS_USER and STACK_USER,
	// which arrive in [Record.Data].
	Attrs []unix.PerfEventAttr
	// RingBytes is the size wanted for each ring. It is rounded up to a power
	// of two pages, and shrunk where the user may not lock that much memory.
	RingBytes int
	// Kernel includes what happens while a thread is in the kernel, which needs
	// privileges or a perf_event_paranoid of 1 or less.
	Kernel bool
	// Family includes the processes that this one starts from now on, and theirs.
	Family bool
}

// A Set is the open events of a [Spec]. They count from the moment they open.
type Set struct {
	// Rings has one ring for each CPU that is online.
	Rings []*Ring

	pid     int
	members []int // descriptors that write to the rings and do not own one
}

// Open starts the events on a process. It opens them on each thread and CPU,
// and new threads inherit them; for a process held at exec that is one event
// per CPU. Before Linux 5.13 child processes inherit them too, and
// [Ring.Next] leaves their records out. The caller closes the set.
func Open(pid int, spec Spec) (*Set, error) {
	cpus, err := onlineCPUs()
	if err != nil {
		return nil, err
	}
	// A thread born meanwhile may or may not have inherited the events, and
	// opening them on it again would double its records, so start afresh. The
	// last attempt stands: a missing thread does less harm than a doubled one.
	const attempts = 8
	for attempt := 1; ; attempt++ {
		// The main thread comes first and so owns the rings, whose descriptors hang
		// up when their thread ends.
		threads, err := proc.Process(pid).Threads()
		if err != nil {
			return nil, fmt.Errorf("opening %s: %w", spec.What, err)
		}
		s := &Set{pid: pid}
		if err := s.open(spec, threads, cpus); err != nil {
			return nil, errors.Join(err, s.Close())
		}
		after, _ := proc.Process(pid).Threads() // A process that has just ended has no new threads.
		isNew := func(tid int) bool { return !slices.Contains(threads, tid) }
		if attempt == attempts || !slices.ContainsFunc(after, isNew) {
			return s, nil
		}
		if err := s.Close(); err != nil {
			return nil, err
		}
	}
}

func (s *Set) open(spec Spec, threads, cpus []int) error {
	for _, cpu := range cpus {
		var ring *Ring
		for _, tid := range threads {
			for _, attr := range spec.Attrs {
				if !spec.Kernel {
					attr.Bits |= unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv
				}
				if !spec.Family {
					attr.Bits |= bitInheritThread
				}
				fd, err := openEvent(attr, tid, cpu)
				if errors.Is(err, unix.ESRCH) {
					continue // The thread has ended.
				} else if err != nil {
					return explain(spec.What, err, paranoidLevel())
				}
				if ring != nil {
					s.members = append(s.members, fd)
					if err := unix.IoctlSetInt(fd, unix.PERF_EVENT_IOC_SET_OUTPUT, ring.fd); err != nil {
						return fmt.Errorf("joining %s to their ring: %w", spec.What, err)
					}
					continue
				}
				if ring, err = mapRing(fd, spec.RingBytes); err != nil {
					return errors.Join(fmt.Errorf("mapping a ring for %s: %w", spec.What, err), unix.Close(fd))
				}
				ring.CPU, ring.pid, ring.family = cpu, int32(s.pid), spec.Family
				s.Rings = append(s.Rings, ring)
			}
		}
		if ring == nil {
			return fmt.Errorf("opening %s: process %d has ended: %w", spec.What, s.pid, unix.ESRCH)
		}
	}
	return nil
}

func openEvent(attr unix.PerfEventAttr, tid, cpu int) (int, error) {
	attr.Size = uint32(unsafe.Sizeof(attr))
	attr.Sample_type |= unix.PERF_SAMPLE_IP | unix.PERF_SAMPLE_TID | unix.PERF_SAMPLE_TIME
	attr.Clockid = unix.CLOCK_MONOTONIC
	attr.Bits |= unix.PerfBitInherit | unix.PerfBitUseClockID | unix.PerfBitSampleIDAll
	fd, err := unix.PerfEventOpen(&attr, tid, cpu, -1, unix.PERF_FLAG_FD_CLOEXEC)
	if errors.Is(err, unix.EINVAL) {
		attr.Bits &^= bitInheritThread
		return unix.PerfEventOpen(&attr, tid, cpu, -1, unix.PERF_FLAG_FD_CLOEXEC)
	}
	return fd, err
}

// Lost returns how many records the kernel has reported dropping from full
// rings. It reports a loss only with the next record that fits.
func (s *Set) Lost() (records uint64) {
	for _, r := range s.Rings {
		records += r.lost
	}
	return records
}

// Close ends the events, unless another process still holds a descriptor.
func (s *Set) Close() error {
	var errs []error
	for _, fd := range s.members {
		errs = append(errs, unix.Close(fd))
	}
	for _, r := range s.Rings {
		errs = append(errs, r.Close())
	}
	s.members, s.Rings = nil, nil
	return errors.Join(errs...)
}

func onlineCPUs() ([]int, error) {
	cpus, err := sysfs.Root("/").Numbers(sysfs.CPUDir, "online")
	if err == nil && len(cpus) == 0 {
		err = errors.New("the kernel lists no CPU as online")
	}
	return cpus, err
}
