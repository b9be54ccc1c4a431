package proc

import "golang.org/x/sys/unix"

// IsLimitedRoot reports whether we are root without CAP_SYS_ADMIN, as in most containers.
// The kernel then refuses uprobes, and at Debian's perf_event_paranoid of 3 all perf events.
// sudo is no way out of that.
func IsLimitedRoot() bool {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	known := unix.Capget(&header, &sets[0]) == nil
	return known && unix.Geteuid() == 0 && sets[0].Effective&(1<<unix.CAP_SYS_ADMIN) == 0
}
