//go:build rig

package rig

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"leadfoot/recording"
	"leadfoot/sampler/meter"
)

const meterHall = "ads1115:bus=1,addr=0x48,sensor=acs714,volts=5.1"

// A meterRun is a meter at work, and what it has written.
type meterRun struct {
	*meter.Meter
	mu    sync.Mutex
	watts []float64
	gaps  []recording.Gap
	codes []string
}

func startMeter(t *testing.T, spec string) *meterRun {
	t.Helper()
	m, err := meter.Open(spec, meter.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := m.Stop(); err != nil {
			t.Error(err)
		}
	})
	r := &meterRun{Meter: m}
	m.Start(r)
	return r
}

func (r *meterRun) Write(e recording.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch e := e.(type) {
	case recording.Samples:
		about := r.Description()
		for _, s := range e {
			if !s.Clipped {
				r.watts = append(r.watts, about.Watts(s))
			}
		}
	case recording.Gap:
		r.gaps = append(r.gaps, e)
	case recording.Warning:
		r.codes = append(r.codes, e.Code)
	}
}

func (r *meterRun) await(t *testing.T, what string, done func() bool) {
	t.Helper()
	eventually(t, what, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return done()
	})
}

// wantWatts waits for so many more samples, and holds the mean of all within 0.5%.
func (r *meterRun) wantWatts(t *testing.T, more int, want float64) {
	t.Helper()
	var mean float64
	enough := -1
	r.await(t, "samples", func() bool {
		if mean = 0; enough < 0 {
			enough = len(r.watts) + more
		}
		for _, w := range r.watts {
			mean += w / float64(len(r.watts))
		}
		return len(r.watts) >= enough
	})
	about := r.Description()
	t.Logf("%s: %.4f W of %.4f; period %v, timing error %v", about.Name, mean, want, about.Period, about.TimingError)
	if math.Abs(mean/want-1) > 0.005 {
		t.Errorf("%s reads %v W, want %v", about.Spec, mean, want)
	}
}

func TestRigMeterADS1115(t *testing.T) {
	for input, volts := range []float64{2.5 + 0.185*0.8, 2.5, 2.55, 0} {
		setAIN(t, input, volts)
	}
	for name, c := range map[string]struct {
		spec string
		chip map[string]int
	}{
		"still":        {meterHall, nil},
		"noisy, slow":  {meterHall, map[string]int{"ads_noise_uv": 3000, "ads_slow_ppm": 90000}},
		"ADS1015":      {"ads1015:sensor=acs714,volts=5.1", map[string]int{"ads_noise_uv": 3000, "ads_12bit": 1}},
		"differential": {meterHall + ",channel=a0-a1", nil},
		"supply":       {"ads1115:sensor=acs714,supply=a2,divider=2", nil},
		"ratiometric":  {meterHall + ",reference=a1,divider=2", nil},
	} {
		t.Run(name, func(t *testing.T) {
			for parameter, value := range c.chip {
				setChip(t, parameter, value)
			}
			startMeter(t, c.spec).wantWatts(t, 150, 4.08)
		})
	}
}

func TestRigMeterRunIsMeasured(t *testing.T) {
	setAIN(t, 0, 2.5+0.185*0.8)
	setChip(t, "ads_noise_uv", 3000)
	out := filepath.Join(t.TempDir(), "run.lfr")
	leadfoot(t, "run", "-o", out, "--meter", meterHall, "--", target("churn"), "-cycles", "3", "-live", "1")
	var report struct {
		Source   string
		Watts    *float64 `json:"mean_power_w"`
		Warnings []recording.Warning
	}
	if err := json.Unmarshal([]byte(leadfoot(t, "report", out, "--format", "json").stdout), &report); err != nil {
		t.Fatal(err)
	}
	warned := func(code string) bool {
		return slices.ContainsFunc(report.Warnings, func(w recording.Warning) bool { return w.Code == code })
	}
	// A busy host stalls the guest, and a report then rightly withholds the total.
	if report.Source != "measured" || !warned("meter_uncalibrated") || report.Watts == nil && !warned("power_gaps") {
		t.Errorf("%+v", report)
	}
	if report.Watts != nil {
		if t.Logf("the report says %.4f W of 4.0800", *report.Watts); math.Abs(*report.Watts/4.08-1) > 0.005 {
			t.Fail()
		}
	}

	file, err := recording.Open(out)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	var joules, seconds float64
	for samples, err := range recording.Events[recording.Samples](file) {
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range samples {
			joules, seconds = joules+file.Header.Meter.Watts(s)*s.Window.Seconds(), seconds+s.Window.Seconds()
		}
	}
	if t.Logf("the samples say %.4f W over %.2f s",
		joules/seconds, seconds); !(math.Abs(joules/seconds/4.08-1) <= 0.005) {
		t.Fail()
	}
}

// kernelValue returns what a driver says of a channel, in volts or amperes.
func kernelValue(t *testing.T, device, channel string) float64 {
	t.Helper()
	raw, rawErr := strconv.ParseFloat(readSys(t, device, channel+"_raw"), 64)
	scale, scaleErr := strconv.ParseFloat(readSys(t, device, channel+"_scale"), 64)
	if err := errors.Join(rawErr, scaleErr); err != nil {
		t.Fatal(err)
	}
	return raw * scale / 1000
}

func TestRigMeterINA226AgreesWithTheKernel(t *testing.T) {
	setINA(t, 0.00765, 5.08)
	var kernel float64
	t.Run("iio", func(t *testing.T) {
		device := bindINA226(t)
		eventually(t, "a conversion", func() bool { return readSys(t, device, "in_power2_raw") != "0" })
		kernel = kernelValue(t, device, "in_current3") * kernelValue(t, device, "in_voltage1")
		for _, spec := range []string{"iio:shunt=0.01", "iio:device=ina226,channel=current3", "iio:channel=power2"} {
			t.Run(spec, func(t *testing.T) { startMeter(t, spec).wantWatts(t, 20, kernel) })
		}
	})
	t.Run("hwmon", func(t *testing.T) {
		device := bindINA226Hwmon(t)
		eventually(t, "a conversion", func() bool { return readSys(t, device, "power1_input") != "0" })
		startMeter(t, "hwmon").wantWatts(t, 5, kernel)
	})
	startMeter(t, "ina226:shunt=0.01").wantWatts(t, 100, kernel)
}

func TestRigMeterIIOCapturesTheADS1115(t *testing.T) {
	setAIN(t, 0, 2.5+0.185*0.8)
	loadModule(t, "iio-trig-hrtimer")
	device := bindADS1115(t)
	settings := func() (all []string) {
		for _, name := range []string{
			"in_voltage0_scale", "in_voltage0_sampling_frequency",
			"buffer/enable", "trigger/current_trigger", "current_timestamp_clock", "scan_elements/in_voltage0_en",
		} {
			all = append(all, readSys(t, device, name))
		}
		timers, _ := filepath.Glob("/sys/kernel/config/iio/triggers/hrtimer/*")
		return append(all, timers...)
	}
	before := settings()
	r := startMeter(t, "iio:device=ads1115,sensor=acs714,volts=5.1")
	r.wantWatts(t, 200, 4.08)
	if err := r.Stop(); err != nil || !slices.Equal(settings(), before) {
		t.Errorf("the settings were %q, and are %q; %v", before, settings(), err)
	}
	setSys(t, device+"/in_voltage0_scale", "0.125")
	if kernel := 5.1 * (kernelValue(t, device, "in_voltage0") - 2.5) / 0.185; math.Abs(kernel-r.watts[0]) > 1e-6 {
		t.Errorf("the kernel reads %v W, and the capture %v", kernel, r.watts[0])
	}
}

func TestRigMeterRefusals(t *testing.T) {
	wantError := func(spec, want string) {
		if m, err := meter.Open(spec, meter.Options{}); err == nil {
			t.Errorf("%s opens; closing it: %v", spec, m.Stop())
		} else if !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", spec, err, want)
		}
	}
	setAIN(t, 0, 2.7)
	wantError("ads1115:addr=0x49,sensor=acs714,volts=5", "no answer from address 0x49 on /dev/i2c-1")
	wantError("ads1115:bus=7,sensor=acs714,volts=5", "this machine has bus=1")
	wantError("ina228:shunt=0.01", "is an INA226, not an INA228")
	wantError("ina226:addr=0x48,shunt=0.01", "is not an INA226")
	wantError("ina219:addr=0x48,shunt=0.01", "is not an INA219")
	wantError(meterHall+",ready=GPIO99", "no GPIO line")
	wantError(meterHall+",ready=gpiochip0/5", "does not pulse")
	t.Run("in use", func(t *testing.T) {
		startMeter(t, meterHall)
		wantError(meterHall, "another leadfoot is reading address 0x48")
	})
	t.Run("no permission", func(t *testing.T) {
		cmd := asUser(leadfootCommand(t, "calibrate", "--meter", meterHall))
		cmd.SysProcAttr.Credential.Groups = nil
		if o := finish(t, cmd); o.status != 1 || !strings.Contains(o.stderr, "usermod -aG i2c") {
			t.Errorf("%+v", o)
		}
	})
	bindADS1115(t)
	wantError(meterHall, "the kernel's ads1015 driver owns address 0x48")
}

func TestRigMeterFaultsLeaveGapsAndNoWrongNumber(t *testing.T) {
	setAIN(t, 0, 2.5+0.185*0.8)
	setINA(t, 0.008, 5.1)
	for spec, absent := range map[string]string{meterHall: "ads_absent", "ina226:shunt=0.01": "ina_absent"} {
		t.Run(absent, func(t *testing.T) {
			r := startMeter(t, spec)
			gap := func(reason string) func() bool {
				return func() bool {
					return slices.ContainsFunc(r.gaps, func(g recording.Gap) bool {
						return strings.Contains(g.Reason, reason)
					})
				}
			}
			r.wantWatts(t, 20, 4.08)
			setChip(t, "fail_next", 3)
			r.await(t, "a gap for the bus errors", gap("remote I/O error"))
			// A gap keeps its first reason until a sample ends it.
			r.wantWatts(t, 1, 4.08)
			t.Run("unplugged", func(t *testing.T) {
				setChip(t, absent, 1)
				r.await(t, "a gap for the missing chip", gap("no such device"))
			})
			r.wantWatts(t, 100, 4.08)
			if err := r.Stop(); err != nil || slices.Min(r.watts) < 4.07 || slices.Max(r.watts) > 4.09 {
				t.Errorf("from %v to %v W; %v", slices.Min(r.watts), slices.Max(r.watts), err)
			}
			// The emulated bus is as fast as the host lets it be, and a driver that
			// has to slow down for it rightly says so.
			faults := slices.DeleteFunc(slices.Clone(r.codes), func(code string) bool {
				return code == "meter_timing" || code == "meter_uncalibrated"
			})
			if !slices.Equal(faults, []string{"meter_error"}) {
				t.Errorf("the warnings are %v; want the faults told once", r.codes)
			}
		})
	}
}

func TestRigMeterCalibratedLive(t *testing.T) {
	t.Setenv("LEADFOOT_CONFIG_DIR", t.TempDir())
	sensor := func(amps float64) float64 { return 2.53 + 0.181*amps }
	setAIN(t, 0, sensor(0))
	setChip(t, "ads_noise_uv", 2000)
	cmd := leadfootCommand(t, "calibrate", "--meter", meterHall, "--duration", "1s")
	cmd.Stderr = os.Stderr
	answers, inErr := cmd.StdinPipe()
	printed, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	var dialogue strings.Builder
	prompts := bufio.NewReader(io.TeeReader(printed, &dialogue))
	for _, step := range []struct {
		volts  float64
		answer string
	}{{
		sensor(0), "0",
	}, {sensor(0.5), "500"}, {0.58, "500mA"}, {sensor(0.5), "500mA"}, {sensor(1.2), "1.2 A"}, {sensor(0.8), ""}} {
		for text := ""; !strings.HasSuffix(text, "finish):"); {
			var err error
			if text, err = prompts.ReadString(':'); err != nil {
				t.Fatalf("%v after\n%s", err, &dialogue)
			}
		}
		setAIN(t, 0, step.volts)
		fmt.Fprintln(answers, step.answer)
	}
	_, err := io.Copy(io.Discard, prompts)
	if t.Log(&dialogue); errors.Join(err, cmd.Wait()) != nil || strings.Count(dialogue.String(), "Not taken") != 2 {
		t.Fatal("it failed, or did not refuse just the bare number and the loose wire")
	}
	r := startMeter(t, meterHall)
	r.wantWatts(t, 200, 4.08)
	if err := r.Stop(); err != nil || slices.Contains(r.codes, "meter_uncalibrated") {
		t.Error(r.codes, err)
	}
}
