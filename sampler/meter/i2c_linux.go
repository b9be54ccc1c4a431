package meter

import (
	"errors"
	"fmt"
	"io"

	"periph.io/x/conn/v3/i2c"

	"leadfoot/sampler/meter/internal/ads1x15"
	"leadfoot/sampler/meter/internal/device"
	"leadfoot/sampler/meter/internal/i2cdev"
	"leadfoot/sampler/meter/internal/spec"
)

// onBus is a chip together with the bus that was opened for it.
type onBus struct {
	device.Device
	bus io.Closer
}

func (d onBus) Close() error { return errors.Join(d.Device.Close(), d.bus.Close()) }

// onI2C reads the settings bus and addr, and plans to start a chip there.
func (p *plan) onI2C(s *spec.Spec, firstAddr, lastAddr int, start func(i2c.Bus) (device.Device, error)) {
	p.Bus, p.Addr = s.Int("bus", 1, 0, 1<<20), uint16(s.Int("addr", firstAddr, firstAddr, lastAddr))
	p.Device = i2cdev.Path(p.Bus)
	p.identity = fmt.Sprintf("%s-bus%d-%#x", p.Kind, p.Bus, p.Addr)
	p.open = func(root string) (device.Device, error) {
		bus, err := i2cdev.Open(root, p.Bus, p.Addr)
		if err != nil {
			return nil, err
		}
		chip, err := start(bus)
		if err != nil {
			return nil, errors.Join(err, bus.Close())
		}
		return onBus{chip, bus}, nil
	}
}

func planADS(s *spec.Spec, p *plan) {
	o := ads1x15.Opts{Model: ads1x15.ADS1115, Input: ads1x15.A0}
	if p.Kind == "ads1015" {
		o.Model = ads1x15.ADS1015
	}
	if s.Has("channel") {
		o.Input = ads1x15.Input(s.Choice("channel", ads1x15.Inputs...))
	}
	p.sensor = parseSensor(s)
	p.sensor.centred = o.Input < ads1x15.A0
	p.sensor.ceiling = s.Float("vdd", "V", 3.3, 2, 5.5)
	p.needVolts(s)
	p.onI2C(s, 0x48, 0x4b, func(bus i2c.Bus) (device.Device, error) {
		o.Addr = p.Addr
		return ads1x15.New(bus, realClock{}, o)
	})
	p.identity += "-" + ads1x15.Inputs[o.Input] + "-" + p.sensor.Name
}
