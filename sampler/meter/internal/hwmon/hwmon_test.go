package hwmon

import (
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

func put(t *testing.T, root string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(root, "sys/class", name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// ticking is a clock that lets a simulated driver act whenever time passes.
type ticking struct {
	device.VirtualClock
	tick func(now recording.Time)
}

func (c *ticking) SleepUntil(t recording.Time) {
	c.VirtualClock.SleepUntil(t)
	c.tick(c.At)
}

func TestPowercapAcrossAWrapAndAReset(t *testing.T) {
	const span, file = 262143328850, "powercap/intel-rapl:0/energy_uj"
	root := t.TempDir()
	put(t, root, map[string]string{
		"powercap/intel-rapl/enabled": "1",
		"powercap/intel-rapl:0/name":  "package-0", "powercap/intel-rapl:0/max_energy_range_uj": strconv.FormatInt(span,
			10), file: "1",
		"powercap/intel-rapl-mmio:0/name": "package-0", "powercap/intel-rapl-mmio:0/energy_uj": "5",
	})
	base := int64(span - 18e6) // At 15 W it wraps at 1.2 s.
	clock := &ticking{device.VirtualClock{At: 1e9}, func(now recording.Time) {
		put(t, root, map[string]string{file: strconv.FormatInt((base+int64(now)*15/1000)%span, 10)})
	}}
	d, err := OpenPowercap(root, "package-0", 0, clock)
	if err != nil {
		t.Fatal(err)
	}
	var got device.Capture
	err = device.Run(d, clock, 1.4e9, &got)
	base -= 2e6
	if err != nil || got.Losses != nil || device.Run(d, clock, 1.5e9, &got) != nil || len(got.Losses) != 1 ||
		len(got.Samples) != 48 {
		t.Fatalf("%d samples, %v, %v", len(got.Samples), got.Losses, err)
	}
	about := d.Describe()
	for _, s := range got.Samples {
		if math.Abs(about.Watts(s)-15) > 1e-3 || about.Rail != "CPU package-0" {
			t.Fatalf("%v W on %q, want 15", about.Watts(s), about.Rail)
		}
	}

	clock.tick = func(recording.Time) {}
	for zone, want := range map[string]string{"package-0": "does not count", "dram": "zone=intel-rapl:0 (package-0)"} {
		if _, err := OpenPowercap(root, zone, 0, clock); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestHwmon(t *testing.T) {
	root := t.TempDir()
	put(t, root, map[string]string{
		"hwmon/hwmon0/name": "cpu_thermal", "hwmon/hwmon0/temp1_input": "45000",
		"hwmon/hwmon3/name": "ina226", "hwmon/hwmon3/update_interval": "35", "hwmon/hwmon3/in0_input": "5",
		"hwmon/hwmon3/in1_input": "5100", "hwmon/hwmon3/curr1_input": "500", "hwmon/hwmon3/power1_input": "2500000",
	})
	clock := &device.VirtualClock{At: 1e9}
	for channel, want := range map[string]float64{"": 2.55, "power1": 2.5} {
		d, err := Open(root, Opts{Channel: channel}, clock)
		if err != nil {
			t.Fatal(err)
		}
		var got device.Capture
		err = device.Run(d, clock, clock.At.Add(time.Second), &got)
		// The chip makes at most 26 results in that time, if it is 10% slow.
		if about := d.Describe(); err != nil || len(got.Samples) != 26 ||
			math.Abs(about.Watts(got.Samples[0])-want) > 1e-9 {
			t.Errorf("channel %q: %v, %v", channel, got.Samples, err)
		}
		put(t, root, map[string]string{"hwmon/hwmon3/curr1_input": "", "hwmon/hwmon3/power1_input": ""})
		if err := d.Poll(&got); err == nil {
			t.Error("an empty attribute was read as a number")
		}
		put(t, root, map[string]string{"hwmon/hwmon3/curr1_input": "500", "hwmon/hwmon3/power1_input": "2500000"})
	}

	put(t, root, map[string]string{"hwmon/hwmon4/name": "amdgpu", "hwmon/hwmon4/power1_average": "9000000"})
	for want, o := range map[string]Opts{
		"say which one to read: device=hwmon3 (ina226), device=hwmon4 (amdgpu)": {},
		"has curr7":     {Channel: "curr7"},
		"or give volts": {Device: "ina226", Supply: "in9"},
	} {
		if _, err := Open(root, o, clock); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestHwmonWatchesTheShunt(t *testing.T) {
	for name, c := range map[string]struct {
		files           map[string]string
		opts            Opts
		watts           float64
		called          string
		clipped, warned bool
	}{
		"sound":        {watts: 2.5, called: "100 mΩ"},
		"clipped":      {files: map[string]string{"in0_input": "82"}, watts: 2.5, clipped: true},
		"a wider chip": {files: map[string]string{"in0_input": "82", "name": "ina219"}, watts: 2.5},
		"reversed power": {files: map[string]string{"in0_input": "-50", "curr1_input": "-500"},
			opts: Opts{Channel: "power1"}, watts: -2.5},
		"default": {files: map[string]string{"shunt_resistor": "10000"}, watts: 2.5, called: "(10 mΩ",
			warned: true},
		"device tree": {files: map[string]string{"shunt_resistor": "10000", "of_node/shunt-resistor": ""},
			watts: 2.5},
		"named": {files: map[string]string{"shunt_resistor": "10000"}, opts: Opts{Ohms: 0.1}, watts: 0.25,
			called: "100 mΩ"},
	} {
		root := t.TempDir()
		sound := map[string]string{"name": "ina226", "shunt_resistor": "100000", "in0_input": "50", "in1_input": "5000",
			"curr1_input": "500", "power1_input": "2500000"}
		for file, content := range sound {
			put(t, root, map[string]string{"hwmon/hwmon0/" + file: content})
		}
		for file, content := range c.files {
			put(t, root, map[string]string{"hwmon/hwmon0/" + file: content})
		}
		d, err := Open(root, c.opts, &device.VirtualClock{At: 1e9})
		var got device.Capture
		if err != nil || d.Poll(&got) != nil || d.Close() != nil {
			t.Fatal(name, err)
		}
		about, s := d.Describe(), got.Samples[0]
		if math.Abs(about.Watts(s)-c.watts) > 1e-9 || s.Clipped != c.clipped || (got.Warnings != nil) != c.warned ||
			!strings.Contains(about.Name, c.called) {
			t.Errorf("%s: %s reads %v W: %+v", name, about.Name, about.Watts(s), got)
		}
	}
}

// The module has 15 mΩ and carries 1 A at 5 V.
func TestDriverThatHidesItsShunt(t *testing.T) {
	for name, c := range map[string]struct {
		millivolts, milliamps, deviceTree string
		ohms                              float64
		refusal                           string
	}{
		"assumes 10 mΩ":  {millivolts: "15", milliamps: "1500", ohms: 0.015},
		"assumes 2.5 mΩ": {millivolts: "15", milliamps: "6000", ohms: 0.015},
		"device tree":    {millivolts: "15", milliamps: "1000", deviceTree: "\x00\x00\x3a\x98"},
		"wrong tree":     {millivolts: "15", milliamps: "750", deviceTree: "\x00\x00\x4e\x20", ohms: 0.015},
		"not named":      {millivolts: "15", milliamps: "1500", refusal: "shunt is missing"},
		"no current":     {millivolts: "0", milliamps: "3", ohms: 0.015, refusal: "do not tell"},
	} {
		root := t.TempDir()
		put(t, root, map[string]string{"hwmon/hwmon0/name": "ina238", "hwmon/hwmon0/in0_input": c.millivolts,
			"hwmon/hwmon0/in1_input": "5000", "hwmon/hwmon0/curr1_input": c.milliamps,
			"hwmon/hwmon0/energy1_input": "7", "hwmon/hwmon0/of_node/name": "ina238"})
		if c.deviceTree != "" {
			path := filepath.Join(root, "sys/class/hwmon/hwmon0/of_node/shunt-resistor")
			if err := os.WriteFile(path, []byte(c.deviceTree), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		d, err := Open(root, Opts{Ohms: c.ohms}, &device.VirtualClock{At: 1e9})
		if c.refusal != "" {
			if err == nil || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("%s: got %v, want %q", name, err, c.refusal)
			}
			continue
		}
		var got device.Capture
		if err != nil || d.Poll(&got) != nil || d.Close() != nil {
			t.Fatal(name, err)
		}
		about := d.Describe()
		if watts := about.Watts(got.Samples[0]); math.Abs(watts-5) > 1e-9 || got.Warnings != nil {
			t.Errorf("%s: %v W, want 5; %v", name, watts, got.Warnings)
		}
	}
}

func TestReadingsArePlacedByTheDriversConversionTime(t *testing.T) {
	const us = time.Microsecond
	for name, want := range map[string]struct{ window, age time.Duration }{
		"ina219": {532 * us, 532 * us},
		"ina238": {50496 * us, 25248 * us},
	} {
		for _, period := range []time.Duration{0, 200 * time.Millisecond} {
			root := t.TempDir()
			put(t, root, map[string]string{"hwmon/hwmon0/name": name, "hwmon/hwmon0/in0_input": "10",
				"hwmon/hwmon0/in1_input": "5000", "hwmon/hwmon0/curr1_input": "1000"})
			o, clock := Opts{Period: period}, &device.VirtualClock{At: 1e9}
			if name == "ina238" {
				o.Ohms = 0.01
			}
			d, err := Open(root, o, clock)
			var got device.Capture
			if err != nil || d.Poll(&got) != nil || d.Close() != nil {
				t.Fatal(name, err)
			}
			if s := got.Samples[0]; s.Window != want.window || clock.At.Sub(s.End) != want.age {
				t.Errorf("%s, period %v: %+v, want %+v", name, period, s, want)
			}
		}
	}
}
