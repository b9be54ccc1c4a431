//go:build rig

package rig

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A busy host looks like load to the guest, so this needs "scripts/rig -clock virtual".
func TestRigSelfTest(t *testing.T) {
	if os.Getenv("RIG_CLOCK") != "virtual" {
		t.Skip("it needs scripts/rig -clock virtual")
	}
	// Reading a chip at its top rate takes most of an emulated CPU, so the kernel reads it less often.
	const shunt = "hwmon:shunt=0.01"
	writeSys(t, filepath.Join(bindINA226Hwmon(t), "update_interval"), "9")
	for name, c := range map[string]struct {
		meter, second string
		direction     float64
		lagUS         int
		ignoresCap    bool
		fault, says   string
	}{
		"sound": {meter: shunt, second: meterHall, direction: 1, says: "The self-test passed."},
		"reversed sensor": {meter: shunt, direction: -1,
			fault: "sensor_reversed", says: "The sensor is reversed"},
		"wrong sensitivity": {meter: "hwmon:shunt=0.015", second: meterHall, direction: 1,
			fault: "wrong_sensitivity", says: "One meter's sensitivity is wrong"},
		"late meter": {meter: shunt, direction: 1, lagUS: 80_000, fault: "meter_late", says: "The meter is late"},
		"ignored cap": {meter: shunt, direction: 1, ignoresCap: true,
			fault: "cap_ignored", says: "The cap is ignored"},
	} {
		t.Run(name, func(t *testing.T) {
			// The board draws 0.6 A at rest, and 0.6 A more under load.
			amps := 0.6 * c.direction
			setAIN(t, 0, 2.5+0.185*amps)
			setChip(t, "ain0_load_uv", int(185_000*amps))
			setChip(t, "ads_noise_uv", 3000)
			setINA(t, 0.01*amps, 5.1)
			setChip(t, "shunt_load_nv", int(10_000_000*amps))
			setChip(t, "shunt_noise_nv", 20_000)
			setChip(t, "load_lag_us", c.lagUS)
			if !c.ignoresCap {
				loadModule(t, "rig_speed")
			}
			settings := func() string {
				dir := filepath.Join(cpufreqDir, "policy0")
				return readSys(t, dir, "scaling_governor") + " " + readSys(t, dir, "scaling_max_freq")
			}
			before, file := settings(), filepath.Join(t.TempDir(), "result.json")
			got := finish(t, leadfootCommand(t, "doctor", "--self-test", "--self-test-file", file,
				"--meter", c.meter, "--second-meter", c.second))
			t.Log(got.stdout)
			doctorSays(t, got, min(len(c.fault), 1), c.says)

			var result struct {
				Checks []struct{ Level, Code string }
			}
			if err := json.Unmarshal([]byte(readSys(t, file)), &result); err != nil {
				t.Fatal(err)
			}
			var faults []string
			for _, check := range result.Checks {
				if check.Level == "FAIL" || c.fault == "" && check.Code == "not_checked" {
					faults = append(faults, check.Code)
				}
			}
			if !slices.Equal(faults, strings.Fields(c.fault)) || settings() != before {
				t.Errorf("got %v, want %q; the settings were %s, and are %s", faults, c.fault, before, settings())
			}
		})
	}
}
