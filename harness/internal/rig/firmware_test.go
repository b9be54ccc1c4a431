//go:build rig

package rig

import (
	"encoding/json"
	"errors"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"leadfoot/internal/test/testboard"
)

// becomePi gives the guest a Raspberry Pi's firmware until the test ends, with the rights
// that Raspberry Pi OS gives its devices. The ordinary user's group stands in for video.
func becomePi(t *testing.T) {
	t.Helper()
	loadModule(t, "rig_vcio")
	const commands = "/dev/vcio_gencmd"
	if err := errors.Join(os.Chown(commands, 0, 998), os.Chmod(commands, 0o660)); err != nil {
		t.Fatal(err)
	}
}

// setFirmware sets a parameter of scripts/rig.d/rig_vcio.c until the test ends.
func setFirmware(t *testing.T, parameter string, value int) {
	t.Helper()
	setSys(t, filepath.Join("/sys/module/rig_vcio/parameters", parameter), strconv.Itoa(value))
}

// A piReport holds the fields of a run's report that these tests look at.
type piReport struct {
	Source     string
	MeanPowerW float64 `json:"mean_power_w"`
	Health     struct {
		Throttled    bool
		UnderVoltage bool `json:"under_voltage"`
	}
	Warnings []struct{ Code, Message string }
	// text is what the run printed.
	text string
}

func (r piReport) warning(code string) string {
	for _, w := range r.Warnings {
		if w.Code == code {
			return w.Message
		}
	}
	return ""
}

// runOnPi runs a short program as on a Pi 5, as root or as the ordinary user.
func runOnPi(t *testing.T, root bool, duration time.Duration, flags ...string) (r piReport) {
	t.Helper()
	const out = "/tmp/pi.lfr"
	defer os.Remove(out) //nolint:errcheck // A failed run leaves none.
	args := append([]string{"run", "-o", out, "--board", "pi5", "--events", "poll"}, flags...)
	args = append(args, "--", target("churn"), "-live=0", "-rest=50ms", "-duration="+duration.String())
	cmd := leadfootCommand(t, args...)
	if !root {
		asUser(cmd)
	}
	o := finish(t, cmd)
	if o.status != 0 {
		t.Fatalf("%+v", o)
	}
	if err := json.Unmarshal([]byte(leadfoot(t, "report", out, "--format", "json").stdout), &r); err != nil {
		t.Fatal(err)
	}
	r.text = strings.Join(strings.Fields(o.stdout+o.stderr), " ")
	t.Log(o.stderr)
	return r
}

func TestRigPMICIsAPi5sDefaultMeter(t *testing.T) {
	becomePi(t)
	setFirmware(t, "core_ma", 3000)
	for _, root := range []bool{true, false} {
		r := runOnPi(t, root, 2*time.Second)
		if r.Source != "measured" || math.Abs(r.MeanPowerW-2.73) > 0.001 || r.warning("meter_limits") == "" ||
			r.warning("totals_only") == "" || !strings.Contains(r.text, "without USB") {
			t.Errorf("as root %t: %+v", root, r)
		}
	}
	o := leadfoot(t, "ab", "-o", filepath.Join(t.TempDir(), "ab"), "--board", "pi5", "--events", "poll", "--rounds=3",
		"--warmup=0", "--arm", "GOGC=400", "--", target("brief"), "2")
	doctorSays(t, o, 0, "Measured on pi5, PMIC rails", "Meter: Pi 5 PMIC (pmic)", "reads less than the board draws")
	setFirmware(t, "has_pmic", 0)
	if o := finish(t, leadfootCommand(t, "run", "--meter", "pmic", "--", "true")); o.status == 0 ||
		!strings.Contains(o.stderr, "only a Raspberry Pi 5") {
		t.Errorf("on an older Pi: %+v", o)
	}
}

func TestRigFirmwareShowsWhatTheKernelCannot(t *testing.T) {
	useKernelGovernors(t, "performance", "performance")
	becomePi(t)
	t.Run("an obeyed cap", func(t *testing.T) {
		r := runOnPi(t, true, 2*time.Second, "--meter", "none", "--policy", "always:900MHz")
		if r.Health.Throttled || r.warning("limit_ignored")+r.warning("clock_differs") != "" {
			t.Errorf("%+v", r)
		}
	})
	t.Run("an ignored cap", func(t *testing.T) {
		setFirmware(t, "lowest_khz", 1200000)
		r := runOnPi(t, true, 2*time.Second, "--meter", "none", "--policy", "always:900MHz")
		if r.Health.Throttled || !strings.Contains(r.warning("limit_ignored"), "the firmware measures") ||
			!strings.Contains(r.warning("clock_differs"), "1200 MHz while the kernel had set 900 MHz") {
			t.Errorf("%+v", r)
		}
	})
	t.Run("a slowed clock, without root", func(t *testing.T) {
		setFirmware(t, "highest_khz", 720000)
		setFirmware(t, "flags", 1)
		r := runOnPi(t, false, time.Millisecond, "--meter", "none")
		if !r.Health.Throttled || !r.Health.UnderVoltage || !strings.Contains(r.warning("clock_differs"), "720 MHz") {
			t.Errorf("%+v", r)
		}
	})
	t.Run("older firmware", func(t *testing.T) {
		setFirmware(t, "has_commands", 0)
		setFirmware(t, "flags", 0x50001)
		r := runOnPi(t, true, time.Millisecond, "--meter", "none")
		setFirmware(t, "highest_khz", 720000)
		if r.Health.Throttled || !r.Health.UnderVoltage ||
			!runOnPi(t, true, time.Millisecond, "--meter", "none").Health.Throttled {
			t.Errorf("%+v", r)
		}
		if flags := readSys(t, "/sys/module/rig_vcio/parameters/flags"); flags != strconv.Itoa(0x50001) {
			t.Errorf("the flags are now %s", flags)
		}
	})
}

func TestRigDoctorTimesTheClock(t *testing.T) {
	useKernelGovernors(t, "ondemand", "schedutil")
	setSys(t, cpufreqDir+"/ondemand/up_threshold", "51")
	becomePi(t)
	found := testboard.Settings("/")
	checkBack := func() {
		t.Helper()
		if now := testboard.Settings("/"); !maps.Equal(found, now) || testboard.Journalled("/") {
			t.Errorf("the settings were %v, and are %v", found, now)
		}
	}

	// The driver returns long before this clock has changed.
	setFirmware(t, "change_us", 30000)
	o := leadfoot(t, "doctor", "--board", "pi5")
	t.Log(o.stdout)
	doctorSays(t, o, 0, "from 1200 MHz down to 600 MHz", "as the firmware measures it", "Domain 2 takes",
		"falls from 0.870 V at 1200 MHz to 0.810 V at 600 MHz", "Pi 5 PMIC", "at rest 1.93 W")
	took := regexp.MustCompile(`Domain 0 takes (\S+) (m?s) `).FindStringSubmatch(o.stdout)
	if took == nil {
		t.Fatal("no time is given")
	}
	if d, err := time.ParseDuration(took[1] + took[2]); err != nil || d < 30*time.Millisecond {
		t.Errorf("a change of 30 ms was timed as %v, %v", d, err)
	}
	checkBack()

	setFirmware(t, "change_us", 0)
	setFirmware(t, "uv_per_mhz", 0)
	doctorSays(t, leadfoot(t, "doctor", "--board", "pi4"), 0, "warn clock The CPU's voltage stays at 0.750 V")
	setFirmware(t, "lowest_khz", 900000)
	doctorSays(t, leadfoot(t, "doctor", "--board", "pi4"), 0, "asked for 600 MHz and stayed at 900 MHz")
	checkBack()

	killed := leadfootCommand(t, "doctor")
	if err := killed.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the check", func() bool { return readSys(t, cpufreqDir, "policy0/scaling_governor") == "userspace" })
	_, _ = killed.Process.Kill(), killed.Wait()
	eventually(t, "the settings", func() bool {
		_, err := os.Stat("/run/leadfoot/kernel-governor.json")
		return err != nil
	})
	checkBack()
}
