package doctor

import (
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"
	"syscall"

	"leadfoot/internal/linux/proc"
	"leadfoot/internal/linux/sysfs"

	"golang.org/x/sys/unix"
)

// permitted asks the kernel without opening the file, since opening a serial
// port can reset what is behind it.
func permitted(path string, mode uint32) bool { return unix.Access(path, mode) == nil }

// sysctl reads a kernel setting. A root without it shares this machine's.
func (e *checker) sysctl(name string) (int, bool) {
	path := "/proc/sys/" + strings.ReplaceAll(name, ".", "/")
	text := e.tree.Text(path)
	if !e.tree.Exists(path) {
		text = sysfs.Root("/").Text(path)
	}
	n, err := strconv.Atoi(text)
	return n, err == nil
}

func (e *checker) checkTracing() {
	// These limits do not apply to root, so for root they are only a note.
	level, wayOut := Warn, "use sudo, or run"
	if proc.IsLimitedRoot() {
		wayOut = "root lacks CAP_SYS_ADMIN here, so give the container that, or run on its host"
	} else if os.Geteuid() == 0 {
		level = Note
	}
	const topic = "permissions"
	switch paranoid, ok := e.sysctl("kernel.perf_event_paranoid"); {
	case !ok:
		e.report(Finding{
			Level: Warn, Topic: topic,
			Text: "This kernel has no perf events, so there are no watchpoints or profiles, and CPU use is coarse.",
			Fix:  "boot a kernel with CONFIG_PERF_EVENTS.",
		})
	case paranoid > 2:
		e.report(Finding{
			Level: level, Topic: topic,
			Text: fmt.Sprintf("perf_event_paranoid is %d: "+
				"without root there are no watchpoints or profiles, "+
				"and CPU use is too coarse for the collector's share.", paranoid),
			Fix: wayOut, Type: []string{"sudo sysctl kernel.perf_event_paranoid=2"},
		})
	default:
		e.report(Finding{
			Level: OK, Topic: topic,
			Text: fmt.Sprintf("perf_event_paranoid is %d: users may observe their own programs.", paranoid),
		})
	}

	switch scope, ok := e.sysctl("kernel.yama.ptrace_scope"); {
	case !ok || scope == 0:
		e.report(Finding{Level: OK, Topic: topic, Text: "ptrace_scope is off: users may read their own programs."})
	case scope == 1:
		e.report(Finding{
			Level: OK, Topic: topic,
			Text: "ptrace_scope is 1: programs that leadfoot starts can be read, and --pid needs sudo.",
		})
	case scope == 2:
		e.report(Finding{
			Level: level, Topic: topic,
			Text: "ptrace_scope is 2: without root no program can be read, which leaves only gctrace.",
			Fix:  "use sudo, or run", Type: []string{"sudo sysctl kernel.yama.ptrace_scope=1"},
		})
	default:
		e.report(Finding{
			Level: Warn, Topic: topic,
			Text: fmt.Sprintf("ptrace_scope is %d: "+
				"not even root can read a program, and it cannot be lowered until a reboot.", scope),
			Fix: "set kernel.yama.ptrace_scope=1 in /etc/sysctl.d, and reboot.",
		})
	}
}

// checkAccess says whether this user may use a device, such as /dev/i2c-1.
func checkAccess(path string, otherwise Level) Finding {
	f := Finding{Level: OK, Topic: "permissions", Text: "This user may use " + path + "."}
	if permitted(path, unix.R_OK|unix.W_OK) {
		return f
	}
	f.Level, f.Text = otherwise, "This user may not use "+path+"."
	f.Fix = "use sudo, or add a udev rule that gives it to a group of yours."
	info, err := os.Stat(path)
	if err != nil {
		return f
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Gid != 0 && info.Mode().Perm()&0o060 == 0o060 {
		group := strconv.FormatUint(uint64(stat.Gid), 10)
		if g, err := user.LookupGroupId(group); err == nil {
			group = g.Name
		}
		f.Fix, f.Type = "join the group "+group+", then log in again:", []string{"sudo usermod -aG " + group + " $USER"}
	}
	return f
}
