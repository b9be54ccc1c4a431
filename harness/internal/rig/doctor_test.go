//go:build rig

package rig

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

const doctorMeter = "ads1115:bus=1,addr=0x48,sensor=acs714,volts=5"

// doctorSays compares words, whatever the lines' breaks.
func doctorSays(t *testing.T, got outcome, status int, wants ...string) {
	t.Helper()
	text := strings.Join(strings.Fields(got.stdout), " ")
	for _, want := range wants {
		if !strings.Contains(text, want) || got.status != status {
			t.Fatalf("want status %d and %q; got %d and\n%s%s", status, want, got.status, got.stdout, got.stderr)
		}
	}
}

func TestRigDoctorAsRootAndAsUser(t *testing.T) {
	doctorSays(t, leadfoot(t, "doctor"), 0,
		"4 cores", "No profile matches",
		"Domain 0, CPU 0-1: 4 steps from 600 MHz to 1200 MHz", "Domain 2, CPU 2-3: 4 steps from 600 MHz to 1800 MHz",
		"ebpf works, and is what runs will use", "watch works", "poll works")
	doctorSays(t, finish(t, asUser(leadfootCommand(t, "doctor"))), 0,
		"may not set the frequency", "ebpf does not work",
		"watch does not work", "poll works, and is what runs will use",
		"warn permissions perf_event_paranoid is 3", "This user may use /dev/i2c-1")
}

func TestRigDoctorSeesALimitAndAnOfflineDomain(t *testing.T) {
	ceiling := filepath.Join(cpufreqDir, "policy0/scaling_max_freq")
	setSys(t, ceiling, "900000")
	eventually(t, "the limit", func() bool { return readSys(t, ceiling) == "900000" })
	setSys(t, "/sys/devices/system/cpu/cpu2/online", "0")
	setSys(t, "/sys/devices/system/cpu/cpu3/online", "0")
	doctorSays(t, leadfoot(t, "doctor"), 0, "2 cores",
		"Domain 0 is limited to 900 MHz of its 1200 MHz", "CPU 2-3 is offline")
}

// The emulated chip reads what the test sets, so it is a meter on another rail.
func TestRigDoctorTriesTheMeter(t *testing.T) {
	setAIN(t, 0, 2.5+0.185)
	doctorSays(t, finish(t, leadfootCommand(t, "doctor", "--meter", doctorMeter)), 1,
		"samples a second; at rest 5.00 W", "did not follow pulses of CPU load")
	doctorSays(t, finish(t, leadfootCommand(t, "doctor", "--meter", strings.Replace(doctorMeter, "0x48", "0x49", 1))),
		1,
		"FAIL meter", "0x49")
}

func TestRigDoctorLeavesTheKernelsChipAlone(t *testing.T) {
	bindADS1115(t)
	doctorSays(t, finish(t, leadfootCommand(t, "doctor", "--meter", doctorMeter)),
		1, "belongs to the kernel's ads1015 driver")
	doctorSays(t, leadfoot(t, "doctor"), 0, "The kernel lists ads1015 (iio)")
}

func TestRigDoctorNamesTheGroupToJoin(t *testing.T) {
	const bus = "/dev/i2c-1"
	var was unix.Stat_t
	if err := errors.Join(unix.Stat(bus, &was), unix.Chown(bus, 0, 4242)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := unix.Chown(bus, 0, int(was.Gid)); err != nil {
			t.Error(err)
		}
	})
	doctorSays(t, finish(t, asUser(leadfootCommand(t, "doctor", "--meter", doctorMeter))), 1,
		"FAIL permissions This user may not use /dev/i2c-1", "sudo usermod -aG 4242 $USER")
}
