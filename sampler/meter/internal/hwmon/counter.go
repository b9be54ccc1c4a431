package hwmon

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"leadfoot/internal/linux/sysfs"
	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

// A counter turns a running total of microjoules into mean powers, in microwatts.
type counter struct {
	total *sysfs.Number
	clock device.Clock
	about recording.Meter
	// span is where the total wraps, or zero if that is not known.
	span int64

	last        int64
	lastAt, due recording.Time
}

// maxMicrowatts is more than any rail draws. It tells a reset from a wrap.
const maxMicrowatts = 2000e6

// OpenPowercap opens a zone of /sys/class/powercap, by its name or its folder's.
func OpenPowercap(root, zone string, period time.Duration, clock device.Clock) (device.Device, error) {
	dirs := sysfs.Root(root).Sub("sys/class/powercap").Glob("*:*")
	// Intel offers the package a second time, through memory-mapped registers.
	dirs = slices.DeleteFunc(dirs, func(dir sysfs.Dir) bool {
		return !dir.Exists("energy_uj") || strings.Contains(dir.Name(), "mmio") && dir.Name() != zone
	})
	dir, err := sysfs.FindDevice(dirs, "zone", zone)
	if err != nil {
		return nil, err
	}
	name := dir.Text("name")
	rail := map[string]string{"core": "CPU cores", "dram": "memory", "psys": "platform", "uncore": "graphics"}[name]
	// RAPL adds to its totals about every millisecond.
	c := &counter{clock: clock, about: recording.Meter{
		Name: "powercap " + name, Rail: cmp.Or(rail, "CPU "+name), Period: cmp.Or(period, 10*time.Millisecond),
		TimingError: 300 * time.Microsecond,
	}}
	c.span, _ = strconv.ParseInt(dir.Text("max_energy_range_uj"), 10, 64)
	return c.open(dir, "energy_uj")
}

func (c *counter) open(dir sysfs.Dir, name string) (_ device.Device, err error) {
	c.about.Scale, c.about.ReadsPower = recording.Line{Gain: 1e-6}, true
	if c.total, err = openNumber(dir, name); err != nil {
		return nil, err
	}
	var trial device.Capture
	for deadline := c.clock.Now().Add(2*time.Second + 2*c.about.Period); err == nil && len(trial.Samples) == 0; {
		if c.clock.SleepUntil(c.due); c.clock.Now() > deadline {
			err = fmt.Errorf("%s does not count, as in most virtual machines; use another meter", dir.Path(name))
		} else {
			err = c.Poll(&trial)
		}
	}
	if err != nil {
		_ = c.Close() // Nothing was written.
		return nil, err
	}
	return c, nil
}

func (c *counter) Describe() recording.Meter { return c.about }
func (c *counter) Due() recording.Time       { return c.due }
func (c *counter) Close() error              { return c.total.Close() }

func (c *counter) Poll(out device.Output) error {
	before := c.clock.Now()
	total, err := c.total.Read()
	now := c.clock.Now()
	c.due = before.Add(c.about.Period)
	if err != nil {
		c.lastAt = 0
		return err
	}
	// A total that has not moved, or cannot be placed, joins the next window.
	if c.lastAt != 0 && (total == c.last || now.Sub(before) > c.about.Period) {
		return nil
	}
	used, window, known := total-c.last, now.Sub(c.lastAt), c.lastAt != 0
	if c.last, c.lastAt = total, now; used < 0 {
		used += c.span
	}
	switch microwatts := float64(used) / window.Seconds(); {
	case !known:
	case microwatts >= 0 && microwatts < maxMicrowatts:
		out.Sample(recording.Sample{End: now, Window: window, Raw: int64(microwatts + 0.5)})
	default:
		out.Lose("the energy counter was reset")
		out.Warn(warning.MeterRestarted, "the kernel's energy counter was reset, which a suspend does; "+
			"that time is marked as a gap")
	}
	return nil
}
