package perfevent

import (
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

// Breakpoint describes a hardware breakpoint that takes a sample whenever a thread is about
// to run the instruction at addr. It changes nothing in the program's memory.
func Breakpoint(addr uint64) unix.PerfEventAttr {
	const breakOnExecute = 4 // the kernel's HW_BREAKPOINT_X
	length := uint64(4)
	if runtime.GOARCH == "amd64" {
		length = 8 // The kernel asks for the size of a long, whatever the instruction's is.
	}
	return unix.PerfEventAttr{
		Type: unix.PERF_TYPE_BREAKPOINT, Bp_type: breakOnExecute, Ext1: addr, Ext2: length, Sample: 1,
	}
}

// Switch turns all the events of the set on or off, in every thread.
func (s *Set) Switch(on bool) error {
	request := uint(unix.PERF_EVENT_IOC_DISABLE)
	if on {
		request = unix.PERF_EVENT_IOC_ENABLE
	}
	for i := range len(s.Rings) + len(s.members) {
		var fd int
		if i < len(s.Rings) {
			fd = s.Rings[i].fd
		} else {
			fd = s.members[i-len(s.Rings)]
		}
		if err := unix.IoctlSetInt(fd, request, 0); err != nil {
			return fmt.Errorf("switching perf events: %w", err)
		}
	}
	return nil
}
