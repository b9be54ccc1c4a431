//go:build rig

package rig

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// iioSettings returns what a capture may change on a device. The buffer's length
// is left out, since the kernel refuses the zero that it starts with.
func iioSettings(t *testing.T, device string) map[string]string {
	t.Helper()
	settings := map[string]string{}
	for _, pattern := range []string{
		"*_scale", "*sampling_frequency", "current_timestamp_clock",
		"buffer/enable", "trigger/current_trigger", "scan_elements/*_en",
	} {
		paths, _ := filepath.Glob(filepath.Join(device, pattern))
		for _, path := range paths {
			settings[path] = readSys(t, path)
		}
	}
	timers, _ := filepath.Glob("/sys/kernel/config/iio/triggers/hrtimer/*")
	settings["timers"] = strings.Join(timers, " ")
	return settings
}

func TestRigMeterIIOAfterAKill(t *testing.T) {
	for spec, bind := range map[string]func(*testing.T) string{
		"iio:sensor=acs714,volts=5.1": bindADS1115, "iio:shunt=0.01": bindINA226,
	} {
		t.Run(spec, func(t *testing.T) {
			loadModule(t, "iio-trig-hrtimer")
			device := bind(t)
			before := iioSettings(t, device)
			// With so long an idle reading, the program never starts.
			run := leadfootCommand(t, "run", "--meter",
				spec, "--idle", "1h", "-o", filepath.Join(t.TempDir(), "run.lfr"), "--", target("churn"))
			if err := run.Start(); err != nil {
				t.Fatal(err)
			}
			eventually(t, "the capture", func() bool { return readSys(t, device, "buffer/enable") == "1" })
			if o := finish(t, leadfootCommand(t, "restore")); o.status != 1 || !strings.Contains(o.stderr, "busy") {
				t.Errorf("restore during a run: %+v", o)
			}
			if err := run.Process.Kill(); err != nil {
				t.Fatal(err)
			}
			_ = run.Wait() // It was killed.

			o := leadfoot(t, "restore")
			if !strings.Contains(o.stdout, "buffer/enable to 0\n") ||
				!strings.Contains(o.stdout, "clock to realtime\n") {
				t.Errorf("restore does not say what it put back:\n%s", o.stdout)
			}
			if diff := cmp.Diff(before, iioSettings(t, device)); diff != "" {
				t.Errorf("settings changed (-found +left):\n%s", diff)
			}
		})
	}
}
