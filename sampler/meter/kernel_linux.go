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

func planIIO(s *spec.Spec, p *plan) {
	o := iio.Opts{Device: s.Text("device", ""), Channel: channelName(s, "channel", "voltage0", "voltage", "current", "power")}
	p.open = inTree(func(root string) (device.Device, error) { return iio.Open(root, o, realClock{}) })
	if strings.HasPrefix(o.Channel, "power") {
		return
	}
	p.identity = "iio-" + cmp.Or(o.Device, "only") + "-" + o.Channel
	supply := "voltage1" // Where the INA chips have their bus.
	switch {
	case strings.HasPrefix(o.Channel, "current"):
	case s.Has("shunt"):
		p.ohms = parseShunt(s)
		p.identity += fmt.Sprintf("-%gohm", p.ohms)
	default:
		p.sensor, supply = parseSensor(s), ""
		p.sensor.centred = strings.Contains(o.Channel, "-")
		p.sensor.ceiling = s.Float("vdd", "V", 3.3, 1, 5.5)
		o.Span = min(p.sensor.ceiling, p.sensor.Volts(p.sensor.MaxAmps, p.sensor.supply))
		p.identity += "-" + p.sensor.Name
	}
	if supply != "" {
		supply = channelName(s, "supply", supply, "voltage")
	}
	if p.railVolts(s, supply != ""); p.volts == 0 {
		o.Supply = supply
	}
}

func planHwmon(s *spec.Spec, p *plan) {
	o := hwmon.Opts{
		Device:  s.Text("device", ""),
		Channel: channelName(s, "channel", "", "curr", "power", "energy"),
		Supply:  channelName(s, "supply", "", "in"),
		Period:  s.Duration("period", 0, time.Millisecond, time.Second),
	}
	p.railVolts(s, true)
	o.FixedVolts = p.volts != 0
	if s.Has("shunt") {
		o.Ohms = parseShunt(s)
	}
	p.open = inTree(func(root string) (device.Device, error) { return hwmon.Open(root, o, realClock{}) })
}

func planPowercap(s *spec.Spec, p *plan) {
	zone, period := s.Text("zone", "package-0"), s.Duration("period", 0, 2*time.Millisecond, time.Second)
	p.open = inTree(func(root string) (device.Device, error) {
		return hwmon.OpenPowercap(root, zone, period, realClock{})
	})
}

func planPMIC(s *spec.Spec, p *plan) {
	rail, period := s.Text("channel", ""), s.Duration("period", 250*time.Millisecond, 100*time.Millisecond, time.Second)
	p.open = inTree(func(root string) (device.Device, error) {
		firmware, err := pmic.OpenMailbox(root)
		if err != nil {
			return nil, err
		}
		return pmic.New(firmware, realClock{}, rail, period)
	})
}
