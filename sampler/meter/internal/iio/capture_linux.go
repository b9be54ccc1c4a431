package iio

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/iiodev"
	"leadfoot/internal/linux/sysfs"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

// Opts says what to capture.
type Opts struct {
	// Device is a name or a folder of /sys/bus/iio/devices. It may be empty if
	// there is only one.
	Device string
	// Channel is such as "voltage0". Supply, if set, becomes Sample.Aux.
	Channel, Supply string
	// Span, if set, is the voltage up to which Channel must be able to read.
	Span float64
}

const batch = 20 * time.Millisecond

type capture struct {
	settings
	clock device.Clock
	about recording.Meter
	due   recording.Time

	value, supply, stamp *element
	scanSize             int
	// window is the length of a conversion. A timer fires without regard to the
	// converter, so a result is then half of that old on average, and it is new
	// only if apart has passed since the last.
	window, age, apart time.Duration
	last               recording.Time
	buffer             [1 << 14]byte
}

// Open starts a capture. Close puts every setting back.
func Open(root string, o Opts, clock device.Clock) (device.Device, error) {
	dirs := sysfs.Root(root).Sub(iiodev.DevicesDir).Glob("iio:device*")
	dir, err := sysfs.FindDevice(dirs, "device", o.Device)
	if err != nil && o.Device == "ads1115" {
		dir, err = sysfs.FindDevice(dirs, "device", "ads1015") // The driver's name for both parts.
	}
	if err != nil {
		return nil, err
	}
	if !dir.Exists("scan_elements") {
		return nil, fmt.Errorf("the driver of %s has no buffer to capture from", dir.Text("name"))
	}
	held, err := iiodev.Open(dir)
	if err != nil {
		return nil, err
	}
	c := &capture{settings: settings{held}, clock: clock}
	c.about.Name = "IIO " + dir.Text("name")
	if err := c.start(o); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *capture) start(o Opts) error {
	// We hold the node, so a buffer that is still enabled has no reader.
	if err := iiodev.Write(c.Dir, "buffer/enable", "0"); err != nil {
		return err
	}
	if err := c.selectChannels(o); err != nil {
		return err
	}
	if err := c.pace(o.Channel); err != nil {
		return err
	}
	// Stamps are on the wall clock unless the driver is told otherwise.
	settings := [][2]string{{"current_timestamp_clock", "monotonic"}, {"buffer/length", "4096"}, {"buffer/enable", "1"}}
	for _, setting := range settings {
		if err := c.Set(setting[0], setting[1]); err != nil {
			if o.Supply != "" && errors.Is(err, unix.EINVAL) {
				return fmt.Errorf("%w; this driver may capture only one channel at a time, "+
					"so give volts in place of supply", err)
			}
			return err
		}
	}
	return nil
}

func (c *capture) selectChannels(o Opts) (err error) {
	for _, channel := range c.channels() {
		if err := c.Set("scan_elements/in_"+channel+"_en", "0"); err != nil {
			return err
		}
	}
	if c.value, err = c.enable(o.Channel); err != nil {
		return err
	}
	if c.stamp, err = c.enable("timestamp"); err != nil {
		return err
	}
	elements := []*element{c.value, c.stamp}
	if o.Supply != "" {
		if c.supply, err = c.enable(o.Supply); err != nil {
			return err
		}
		volts, err := c.scale(o.Supply)
		if err != nil {
			return err
		}
		c.about.SupplyScale, elements = &volts, append(elements, c.supply)
	}
	c.scanSize = arrange(elements)
	if o.Span > 0 {
		// The finest step that reaches the span.
		if err := c.choose(o.Channel, "scale", func(mV float64) float64 {
			return math.Copysign(1/mV, mV/1000*float64(c.value.top())-o.Span)
		}); err != nil {
			return err
		}
	}
	c.about.Scale, err = c.scale(o.Channel)
	c.about.ReadsPower = strings.HasPrefix(o.Channel, "power")
	return err
}

// pace runs the converter at its top rate, and gives it a timer if it has no
// trigger of its own.
func (c *capture) pace(channel string) error {
	if err := c.choose(channel, "sampling_frequency", func(hz float64) float64 { return hz }); err != nil {
		return err
	}
	rate := cmp.Or(c.number(channel, "sampling_frequency"), 1000)
	if !(rate >= 1 && rate <= 1e7) {
		return fmt.Errorf("it converts %g times a second, which is of no use here; raise its sampling_frequency", rate)
	}
	c.window = time.Duration(1e9 / rate)
	c.about.Period, c.about.TimingError = c.window, time.Duration(float64(c.window)/math.Sqrt(12))
	trigger := c.Text("trigger/current_trigger")
	hasOwnTrigger := trigger != "" && trigger != c.TimerName()
	if hasOwnTrigger || !c.Exists("trigger/current_trigger") {
		return nil
	}
	// Our timer is still there if a killed run's journal was deleted.
	if err := iiodev.Write(c.Dir, "trigger/current_trigger", ""); err != nil {
		return err
	}
	rate = max(math.Floor(min(rate*0.8, 2000)), 1)
	c.about.Period, c.age, c.apart = time.Duration(1e9/rate), c.window/2, c.window*10/9
	return c.timer(rate)
}

func (c *capture) Describe() recording.Meter { return c.about }
func (c *capture) Due() recording.Time       { return c.due }

func (c *capture) Poll(out device.Output) error {
	c.due = c.clock.Now().Add(batch)
	room := c.buffer[:len(c.buffer)/c.scanSize*c.scanSize]
	for {
		n, err := unix.Read(c.FD, room)
		if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading the capture of %s: %w", c.Name(), err)
		}
		now := c.clock.Now()
		for scans := room[:n]; len(scans) >= c.scanSize; scans = scans[c.scanSize:] {
			at := recording.Time(c.stamp.value(scans))
			if at.Sub(now) > time.Second {
				return errors.New("the driver's stamps are not on the monotonic clock")
			}
			c.take(scans, at, out)
		}
		if n < len(room) {
			return nil
		}
	}
}

func (c *capture) take(scan []byte, at recording.Time, out device.Output) {
	since := at.Sub(c.last)
	if since <= c.apart {
		return
	}
	s := recording.Sample{End: at.Add(-c.age), Window: min(c.window, since), Raw: c.value.value(scan)}
	if s.Clipped = c.value.clipped(s.Raw); c.supply != nil {
		s.Aux = c.supply.value(scan)
	}
	c.last = at
	out.Sample(s)
}
