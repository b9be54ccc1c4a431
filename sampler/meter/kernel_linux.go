package meter

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"leadfoot/internal/caller"
	"leadfoot/sampler/meter/internal/device"
	"leadfoot/sampler/meter/internal/hwmon"
	"leadfoot/sampler/meter/internal/iio"
	"leadfoot/sampler/meter/internal/pmic"
	"leadfoot/sampler/meter/internal/spec"
)

// channelName reads a setting that names a channel of the kernel's: one of the
// given types, and a number.
func channelName(s *spec.Spec, key, fallback string, types ...string) string {
	name := strings.TrimPrefix(s.Text(key, fallback), "in_")
	if name != "" && !regexp.MustCompile(`^(`+strings.Join(types, "|")+`)\d*(-voltage\d+)?$`).MatchString(name) {
		s.Reject(key, "a channel such as "+strings.Join(types, "1, ")+"1")
	}
	return name
}

// inTree has a meter that is found below the root opened with that tree's rights.
func inTree(open func(root string) (device.Device, error)) func(string) (device.Device, error) {
	return func(root string) (d device.Device, err error) {
		err = caller.Tree(root).Do(func() (err error) { d, err = open(root); return err })
		return d, err
	}
}

func configureIIO(s *spec.Spec, c *config) {
	o := iio.Opts{
		Device:  s.Text("device", ""),
		Channel: channelName(s, "channel", "voltage0", "voltage", "current", "power"),
	}
	c.open = inTree(func(root string) (device.Device, error) { return iio.Open(root, o, realClock{}) })
	if strings.HasPrefix(o.Channel, "power") {
		return
	}
	c.identity = "iio-" + cmp.Or(o.Device, "only") + "-" + o.Channel
	supply := "voltage1" // Where the INA chips have their bus.
	switch {
	case strings.HasPrefix(o.Channel, "current"):
	case s.Has("shunt"):
		c.ohms = parseShunt(s)
		c.identity += fmt.Sprintf("-%gohm", c.ohms)
	default:
		c.sensor, supply = parseSensor(s), ""
		if strings.Contains(o.Channel, "-") {
			c.sensor.readAgainstHalfSupply(s, "write channel=voltage0, and give the sensor a steady supply")
		}
		c.sensor.ceiling = s.Float("vdd", "V", 3.3, 1, 5.5)
		o.Span = min(c.sensor.ceiling, c.sensor.Volts(c.sensor.MaxAmps, c.sensor.supply))
		c.identity += "-" + c.sensor.Name
	}
	if supply != "" {
		supply = channelName(s, "supply", supply, "voltage")
	}
	if c.railVolts(s, supply != ""); c.volts == 0 {
		o.Supply = supply
	}
}

func configureHwmon(s *spec.Spec, c *config) {
	o := hwmon.Opts{
		Device:  s.Text("device", ""),
		Channel: channelName(s, "channel", "", "curr", "power", "energy"),
		Supply:  channelName(s, "supply", "", "in"),
		Period:  s.Duration("period", 0, time.Millisecond, time.Second),
	}
	c.railVolts(s, true)
	o.FixedVolts = c.volts != 0
	if s.Has("shunt") {
		o.Ohms = parseShunt(s)
	}
	c.open = inTree(func(root string) (device.Device, error) { return hwmon.Open(root, o, realClock{}) })
}

func configurePowercap(s *spec.Spec, c *config) {
	zone, period := s.Text("zone", "package-0"), s.Duration("period", 0, 2*time.Millisecond, time.Second)
	c.open = inTree(func(root string) (device.Device, error) {
		return hwmon.OpenPowercap(root, zone, period, realClock{})
	})
}

func configurePMIC(s *spec.Spec, c *config) {
	rail, period := s.Text("channel", ""), s.Duration("period", 250*time.Millisecond, 100*time.Millisecond, time.Second)
	c.open = inTree(func(root string) (device.Device, error) {
		firmware, err := pmic.OpenMailbox(root)
		if err != nil {
			return nil, err
		}
		return pmic.New(firmware, realClock{}, rail, period)
	})
}
