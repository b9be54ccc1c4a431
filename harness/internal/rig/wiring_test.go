//go:build rig

package rig

import (
	"os"
	"strings"
	"testing"

	"leadfoot/sampler/meter"
)

// Raspberry Pi OS gives its first GPIO chip a second name.
func TestRigReadyPinLeavesStandardInputAlone(t *testing.T) {
	if err := os.Symlink("gpiochip0", "/dev/gpiochip4"); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := os.Remove("/dev/gpiochip4"); err != nil {
			t.Error(err)
		}
	})
	setAIN(t, 0, 2.5+0.185)
	before, err := os.Readlink("/proc/self/fd/0")
	if err != nil {
		t.Fatal(err)
	}
	for setting, want := range map[string]string{
		meterHall + ",ready=GPIO17": "does not pulse", // It was found and claimed.
		meterHall + ",ready=17":     "does not pulse",
		meterHall + ",ready=GPIO18": "no GPIO line",
		"ina260:bus=7":              "this machine has bus=1 (rig)",
	} {
		if _, err := meter.Open(setting, meter.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", setting, err, want)
		}
		if after, err := os.Readlink("/proc/self/fd/0"); after != before {
			t.Fatalf("%s: descriptor 0 was %s, and is now %q, %v", setting, before, after, err)
		}
	}
}

func TestRigBridgeWithoutRepeatedStarts(t *testing.T) {
	setChip(t, "one_message", 1)
	setAIN(t, 0, 2.5+0.185)
	setINA(t, 0.01, 5.1)
	for _, spec := range []string{meterHall, "ina226:shunt=0.01"} {
		m := startMeter(t, spec)
		m.await(t, "a reading of 5.1 W from "+spec, func() bool {
			return len(m.watts) > 0 && m.watts[len(m.watts)-1] > 5.09 && m.watts[len(m.watts)-1] < 5.11
		})
	}
}
