package meter

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"periph.io/x/conn/v3/i2c"

	"leadfoot/internal/calibration/hall"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/ads1x15"
	"leadfoot/sampler/meter/internal/device"
	"leadfoot/sampler/meter/internal/gpioline"
	"leadfoot/sampler/meter/internal/i2cdev"
	"leadfoot/sampler/meter/internal/ina"
	"leadfoot/sampler/meter/internal/spec"
)

// chipOnBus is a chip together with a bus or pin that was opened for it.
type chipOnBus struct {
	device.Device
	held io.Closer
}

func (h chipOnBus) Close() error { return errors.Join(h.Device.Close(), h.held.Close()) }

// hold ties held to the outcome of starting a chip.
func hold(held io.Closer, chip device.Device, err error) (device.Device, error) {
	if err != nil {
		return nil, errors.Join(err, held.Close())
	}
	return chipOnBus{chip, held}, nil
}

// onI2C reads the settings bus and addr, and plans to start a chip there.
func (c *config) onI2C(s *spec.Spec, firstAddr, lastAddr int, start func(i2c.Bus) (device.Device, error)) {
	c.Bus, c.Addr = s.Int("bus", 1, 0, 1<<20), uint16(s.Int("addr", firstAddr, firstAddr, lastAddr))
	c.Device = i2cdev.Path(c.Bus)
	c.port = fmt.Sprintf("-bus%d", c.Bus)
	c.identity = fmt.Sprintf("%s%s-%#x", c.Kind, c.port, c.Addr)
	c.open = func(root string) (device.Device, error) {
		bus, err := i2cdev.Open(root, c.Bus, c.Addr)
		if err != nil {
			return nil, err
		}
		chip, err := start(bus)
		return hold(bus, chip, err)
	}
}

func configureADS(s *spec.Spec, c *config) {
	o := ads1x15.Opts{Model: ads1x15.ADS1115, Input: ads1x15.A0}
	if c.Kind == "ads1015" {
		o.Model = ads1x15.ADS1015
	}
	if s.Has("channel") {
		o.Input = ads1x15.Input(s.Choice("channel", ads1x15.Inputs...))
	}
	c.scale, c.sensor = recording.Line{Gain: ads1x15.VoltsPerCount}, parseSensor(s)
	if o.Input < ads1x15.A0 {
		c.sensor.readAgainstHalfSupply(s, "with the same wiring, write channel=a0,reference=a1,divider=2")
	}
	c.sensor.ceiling = s.Float("vdd", "V", 3.3, 2, 5.5)
	o.Second = c.secondChannel(s, o.Input)
	ready := s.Text("ready", "")
	if ready != "" && o.Second != nil {
		s.Fail("leave ready out: with a second channel the driver starts each conversion itself, " +
			"so it already knows their times")
	}
	c.onI2C(s, 0x48, 0x4b, func(bus i2c.Bus) (device.Device, error) {
		if o.Addr = c.Addr; ready == "" {
			return ads1x15.New(bus, realClock{}, o)
		}
		pin, err := gpioline.Open(ready)
		if err != nil {
			return nil, err
		}
		o.Ready = pin
		chip, err := ads1x15.New(bus, realClock{}, o)
		return hold(pin, chip, err)
	})
	c.identity += "-" + ads1x15.Inputs[o.Input] + "-" + c.sensor.Name
	if c.referenceScale != nil {
		c.identity += "-ratiometric"
	}
}

// secondChannel reads the settings supply and reference, which name an input that
// sees the rail, or the sensor's supply, through a divider. One input may do both.
func (c *config) secondChannel(s *spec.Spec, first ads1x15.Input) *ads1x15.Input {
	var second *ads1x15.Input
	for _, key := range []string{"supply", "reference"} {
		if !s.Has(key) {
			continue
		}
		input := ads1x15.A0 + ads1x15.Input(s.Choice(key, ads1x15.Inputs[ads1x15.A0:]...))
		if input == first || second != nil && input != *second {
			s.Fail("supply and reference share one input, which is not the sensor's")
		}
		second = &input
		s.Require("divider", "say by how much "+key+"'s voltage is divided; two equal resistors make divider=2")
		volts := ads1x15.VoltsPerCount * s.Float("divider", "", 1, 1, 100)
		if key == "supply" {
			c.supplyScale = &recording.Line{Gain: volts}
		} else {
			c.referenceScale, c.sensor.supply = &recording.Line{Gain: volts / hall.NominalSupply}, hall.NominalSupply
		}
	}
	c.railVolts(s, c.supplyScale != nil)
	return second
}

func configureINA(s *spec.Spec, c *config) {
	isKind := func(m ina.Model) bool { return strings.EqualFold(m.Name, c.Kind) }
	o := ina.Opts{Model: ina.Models[slices.IndexFunc(ina.Models, isKind)]}
	lastAddr, channel := 0x4f, ""
	if c.Kind == "ina3221" {
		n := s.Int("channel", 1, 1, 3)
		o.Model, lastAddr, channel = ina.INA3221(n), 0x43, fmt.Sprint("-ch", n)
	}
	if !o.Model.Internal {
		o.Ohms = parseShunt(s)
	}
	c.scale = recording.Line{Gain: o.Model.AmpsPerCount(o.Ohms)}
	c.railVolts(s, true)
	c.onI2C(s, 0x40, lastAddr, func(bus i2c.Bus) (device.Device, error) {
		o.Addr = c.Addr
		return ina.New(bus, realClock{}, o)
	})
	if !o.Model.Internal {
		c.identity += fmt.Sprintf("%s-%gohm", channel, o.Ohms)
	}
}

func parseShunt(s *spec.Spec) float64 {
	s.Require("shunt", "give the shunt's resistance in ohms; one marked R010 is shunt=0.01, and R100 is shunt=0.1")
	return s.Float("shunt", "ohm", 1, 1e-5, 2)
}
