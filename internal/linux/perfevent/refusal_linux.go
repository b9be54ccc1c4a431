package perfevent

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/proc"
)

// openParanoia is the strictest kernel.perf_event_paranoid at which users may
// observe their own processes. Debian and Ubuntu add stricter levels.
const openParanoia = 2

// paranoidLevel returns kernel.perf_event_paranoid, or the kernel's default where
// it cannot be read.
func paranoidLevel() int {
	text, _ := os.ReadFile("/proc/sys/kernel/perf_event_paranoid")
	level, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return openParanoia
	}
	return level
}

// explain adds the likely cause and the way out to an error of
// perf_event_open, which it wraps.
func explain(what string, err error, paranoid int) error {
	denied := errors.Is(err, os.ErrPermission)
	var why string
	switch {
	case denied && paranoid > openParanoia && proc.IsLimitedRoot():
		why = fmt.Sprintf("kernel.perf_event_paranoid is %d, and root lacks CAP_SYS_ADMIN here; give the container "+
			`that, or run "sysctl kernel.perf_event_paranoid=%d" on its host`, paranoid, openParanoia)
	case denied && paranoid > openParanoia:
		why = fmt.Sprintf("kernel.perf_event_paranoid is %d; "+
			`use sudo, or run "sudo sysctl kernel.perf_event_paranoid=%d"`,
			paranoid, openParanoia)
	case denied:
		why = fmt.Sprintf("kernel.perf_event_paranoid is %d, which allows it for your own processes, so this one is "+
			"another user's or a sandbox forbids perf; use sudo, or give the container CAP_PERFMON", paranoid)
	case errors.Is(err, unix.ENOSYS):
		why = "this kernel has no perf events (CONFIG_PERF_EVENTS)"
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENODEV), errors.Is(err, unix.EOPNOTSUPP),
		errors.Is(err, unix.EINVAL):
		why = "this CPU or kernel does not offer them"
	case errors.Is(err, unix.ENOSPC), errors.Is(err, unix.EBUSY):
		why = "the CPU has too few, or a debugger or profiler is using them"
	case errors.Is(err, unix.EMFILE):
		why = `they take a descriptor for each thread and CPU; raise "ulimit -n"`
	default:
		return fmt.Errorf("opening %s: %w", what, err)
	}
	return fmt.Errorf("opening %s: %w: %s", what, err, why)
}
