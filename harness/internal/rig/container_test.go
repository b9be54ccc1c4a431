//go:build rig

package rig

import (
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestRigRootWithoutSysAdminIsNotSentToSudo(t *testing.T) {
	// The children of this thread inherit the loss. It stays locked, and so ends with the test.
	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_SYS_ADMIN, 0, 0, 0); err != nil {
		t.Fatal(err)
	}
	o := leadfoot(t, "doctor", "--meter", "none")
	t.Log(o.stdout)
	doctorSays(t, o, 0, "ebpf does not work", "BPF probes need CAP_SYS_ADMIN",
		"perf_event_paranoid is 3, and root lacks CAP_SYS_ADMIN", "warn permissions perf_event_paranoid is 3",
		"poll works, and is what runs will use")
	if strings.Contains(strings.Join(strings.Fields(o.stdout), " "), "use sudo") {
		t.Error("root is told to use sudo")
	}
}
