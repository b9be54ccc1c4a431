package perfevent

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Watchpoint describes a hardware watchpoint that takes a sample whenever a thread writes
// the eight bytes at addr. The sample's data is that address.
func Watchpoint(addr uint64) unix.PerfEventAttr {
	const breakOnWrite = 2 // the kernel's HW_BREAKPOINT_W
	return unix.PerfEventAttr{
		Type: unix.PERF_TYPE_BREAKPOINT, Bp_type: breakOnWrite, Ext1: addr, Ext2: 8,
		Sample: 1, Sample_type: unix.PERF_SAMPLE_ADDR,
	}
}

// OpenThread starts the events on one thread of a process, in user mode, and on no thread that it
// makes. The set has one ring for all CPUs, so its records are in order. The caller closes it.
func OpenThread(pid, tid int, spec Spec) (*Set, error) {
	s := &Set{pid: pid}
	for _, attr := range spec.Attrs {
		if err := s.openOnThread(attr, tid, spec); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

func (s *Set) openOnThread(attr unix.PerfEventAttr, tid int, spec Spec) error {
	const anyCPU = -1
	attr.Size, attr.Clockid = uint32(unsafe.Sizeof(attr)), unix.CLOCK_MONOTONIC
	attr.Sample_type |= unix.PERF_SAMPLE_IP | unix.PERF_SAMPLE_TID | unix.PERF_SAMPLE_TIME
	attr.Bits |= unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv | unix.PerfBitUseClockID | unix.PerfBitSampleIDAll
	fd, err := unix.PerfEventOpen(&attr, tid, anyCPU, -1, unix.PERF_FLAG_FD_CLOEXEC)
	if err != nil {
		return explain(spec.What, err, paranoidLevel())
	}
	if len(s.Rings) > 0 {
		s.members = append(s.members, fd)
		if err := unix.IoctlSetInt(fd, unix.PERF_EVENT_IOC_SET_OUTPUT, s.Rings[0].fd); err != nil {
			return fmt.Errorf("joining %s to their ring: %w", spec.What, err)
		}
		return nil
	}
	ring, err := mapRing(fd, spec.RingBytes)
	if err != nil {
		return errors.Join(fmt.Errorf("mapping a ring for %s: %w", spec.What, err), unix.Close(fd))
	}
	ring.pid, s.Rings = int32(s.pid), []*Ring{ring}
	return nil
}
