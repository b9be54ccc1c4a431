//go:build rig

package rig

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestMain keeps the tests, which load modules and set frequencies, from
// running anywhere but in the guest.
func TestMain(m *testing.M) {
	if _, err := os.Stat(chipParameters); err != nil {
		fmt.Println("these tests run only in the rig's guest: use scripts/rig")
		return
	}
	m.Run()
}

// target returns the path of a prebuilt program: "churn", "churn-pie" (also
// stripped), "churn-arm" (32-bit), "brief", "brief-arm", or the name of a folder
// in testdata/targets.
func target(name string) string { return filepath.Join("/opt/targets", name) }

// cpufreqDir holds policy0 (CPUs 0 and 1) and policy2 (CPUs 2 and 3).
const cpufreqDir = "/sys/devices/system/cpu/cpufreq"

// asUser makes cmd run as the ordinary user, who is in the i2c group.
func asUser(cmd *exec.Cmd) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 1000, Gid: 1000, Groups: []uint32{998}}}
	cmd.Env = append(cmd.Environ(), "HOME=/home/user")
	return cmd
}

// leadfootCommand prepares the real binary. It is killed when the test ends.
func leadfootCommand(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	return exec.CommandContext(t.Context(), "leadfoot", args...)
}

// An outcome is how a command ended.
type outcome struct {
	stdout, stderr string
	status         int
}

// finish runs cmd to its end, whatever its exit status.
func finish(t *testing.T, cmd *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// leadfoot runs the real binary as root, and fails the test unless it exits 0.
func leadfoot(t *testing.T, args ...string) outcome {
	t.Helper()
	o := finish(t, leadfootCommand(t, args...))
	if o.status != 0 {
		t.Fatalf("leadfoot %s: exit status %d\n%s%s", strings.Join(args, " "), o.status, o.stdout, o.stderr)
	}
	return o
}

// readSys returns a kernel attribute without the space around it.
func readSys(t *testing.T, elem ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(elem...))
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(text))
}

func writeSys(t *testing.T, path, value string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(value), 0); err != nil {
		t.Fatal(err)
	}
}

// setSys changes a kernel attribute until the test ends.
func setSys(t *testing.T, path, value string) {
	t.Helper()
	old := readSys(t, path)
	writeSys(t, path, value)
	t.Cleanup(func() { writeSys(t, path, old) })
}

// eventually waits until done reports true. The guest can stall for seconds.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
