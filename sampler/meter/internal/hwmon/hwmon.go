// Package hwmon reads the meters that the kernel offers as one number in a file. Use
// [Open] for a hwmon device, and [OpenPowercap] for a CPU's energy counter.
package hwmon

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"leadfoot/internal/linux/sysfs"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

// Opts says what to read of a hwmon device. Every field may be empty.
type Opts struct {
	Device string
	// Channel is such as "curr1", "power1" or "energy1".
	Channel string
	// Supply is the voltage that goes with a current, such as "in1". It is not
	// read if FixedVolts is set.
	Supply     string
	FixedVolts bool
	Period     time.Duration
	// Ohms is the shunt that is fitted, whatever the driver takes it for.
	Ohms float64
}

// A gauge is a current or power that the driver refreshes on its own beat. It is
// read too seldom to see one value twice, and each window is placed where it is
// on average.
type gauge struct {
	value, supply *sysfs.Number
	shunt         shunt
	clock         device.Clock
	about         recording.Meter
	// A result is the mean over window, and is replaced after each refresh.
	window, refresh time.Duration
	due             recording.Time
}

// openNumber opens an attribute, and checks that it can be read.
func openNumber(dir sysfs.Dir, name string) (*sysfs.Number, error) {
	n, err := dir.OpenNumber(name, 10)
	if err != nil {
		return nil, err
	}
	if _, err := n.Read(); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

// channelFile returns the attribute that holds a channel's value, or "".
func channelFile(dir sysfs.Dir, channel string) string {
	for _, suffix := range []string{"_input", "_average"} {
		if dir.Exists(channel + suffix) {
			return channel + suffix
		}
	}
	return ""
}

// bestChannel prefers a total, which misses nothing, and then a current, since
// the INA chips' power is coarser and hides a reversed shunt.
func bestChannel(dir sysfs.Dir, fixedVolts bool) string {
	channels := []string{"energy1", "curr1", "power1"}
	if chips[dir.Text("name")].hidesShunt {
		channels = channels[1:] // A total cannot be scaled to the shunt that is fitted.
	}
	for _, channel := range channels {
		if channelFile(dir, channel) != "" && (channel != "curr1" || fixedVolts || dir.Exists("in1_input")) {
			return channel
		}
	}
	return ""
}

// usualPeriod is the time between reads of a chip that is quicker than that.
const usualPeriod = 10 * time.Millisecond

// timing returns the time that a result covers, the time between results, and the time
// between reads. asked is the period that the user gave, or zero.
func timing(dir sysfs.Dir, asked time.Duration) (window, refresh, period time.Duration) {
	ms, _ := strconv.Atoi(dir.Text("update_interval"))
	switch known := chips[dir.Text("name")]; {
	case ms > 0:
		window = time.Duration(ms) * time.Millisecond
		refresh = window
	case known.refresh > 0:
		window, refresh, asked = known.window, known.refresh, cmp.Or(asked, usualPeriod)
	default:
		window = cmp.Or(asked, 100*time.Millisecond)
		refresh = window
	}
	// The interval is rounded to milliseconds, and the chip may be 10% slow.
	return window, refresh, max(asked, (refresh+time.Millisecond/2)*9/8)
}

// Open opens a device of /sys/class/hwmon. It changes none of its settings.
func Open(root string, o Opts, clock device.Clock) (device.Device, error) {
	dirs := sysfs.Root(root).Sub("sys/class/hwmon").Glob("hwmon*")
	dirs = slices.DeleteFunc(dirs, func(dir sysfs.Dir) bool {
		return channelFile(dir, cmp.Or(o.Channel, bestChannel(dir, o.FixedVolts))) == ""
	})
	if len(dirs) == 0 {
		return nil, fmt.Errorf("no device in /sys/class/hwmon has %s; load the chip's driver, "+
			"or use another kind of meter", cmp.Or(o.Channel, "a current, a power or an energy"))
	}
	dir, err := sysfs.FindDevice(dirs, "device", o.Device)
	if err != nil {
		return nil, err
	}
	channel := cmp.Or(o.Channel, bestChannel(dir, o.FixedVolts))
	window, refresh, period := timing(dir, o.Period)
	about := recording.Meter{
		Name: "hwmon " + dir.Text("name"), Rail: dir.Text(channel + "_label"),
		Period: period, TimingError: time.Duration(float64(refresh) / math.Sqrt(12)),
	}
	ohms, err := driverOhms(dir, channel, o.Ohms)
	if err != nil {
		return nil, err
	}
	if o.Ohms != 0 && (ohms == 0 || strings.HasPrefix(channel, "energy")) {
		return nil, fmt.Errorf("%s of %s cannot be scaled to another shunt; "+
			"leave shunt out, or choose a current with channel", channel, about.Name)
	}
	if strings.HasPrefix(channel, "energy") {
		return (&counter{clock: clock, about: about}).open(dir, channelFile(dir, channel))
	}

	g := &gauge{clock: clock, about: about, window: window, refresh: refresh}
	if g.value, err = openNumber(dir, channelFile(dir, channel)); err != nil {
		return nil, err
	}
	number, isCurrent := strings.CutPrefix(channel, "curr")
	if g.about.Scale.Gain = 1e-3; !isCurrent {
		g.about.Scale.Gain, g.about.ReadsPower = 1e-6, true
	} else if !o.FixedVolts {
		g.about.SupplyScale = &recording.Line{Gain: 1e-3}
		if g.supply, err = openNumber(dir, cmp.Or(o.Supply, "in"+number)+"_input"); err != nil {
			return nil, errors.Join(fmt.Errorf("%w; name the voltage that goes with %s in supply, or give volts",
				err, channel), g.Close())
		}
	}
	if err := g.shunt.open(dir, channel, ohms, o.Ohms, &g.about); err != nil {
		return nil, errors.Join(err, g.Close())
	}
	return g, nil
}

func (g *gauge) Describe() recording.Meter { return g.about }
func (g *gauge) Due() recording.Time       { return g.due }
func (g *gauge) Close() error              { return errors.Join(g.value.Close(), g.supply.Close(), g.shunt.close()) }

func (g *gauge) Poll(out device.Output) (err error) {
	before := g.clock.Now()
	s := recording.Sample{Window: g.window}
	s.Raw, err = g.value.Read()
	took := g.clock.Now().Sub(before)
	if g.due = before.Add(took + g.about.Period); err == nil && g.supply != nil {
		s.Aux, err = g.supply.Read()
	}
	if err == nil {
		err = g.shunt.check(&s, out)
	}
	if s.End = before.Add((took - g.refresh) / 2); err == nil && took < 2*max(g.refresh, usualPeriod) {
		out.Sample(s)
	}
	return err
}
