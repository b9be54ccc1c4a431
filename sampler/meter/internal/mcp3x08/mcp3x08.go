// Package mcp3x08 drives Microchip's MCP3008 and MCP3208 converters on SPI, and simulates them.
package mcp3x08

import (
	"fmt"
	"io"
	"time"

	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

// Conversions is how many results are added up in a sample's Raw. The chip does not average, and each result is the
// input at one instant. More would cost too much, since a Pi's kernel spins during short transfers.
const Conversions = 4

// Hertz is a clock that both chips can follow at 3.3 V.
const Hertz = 1_000_000

// A Bus reaches one chip in SPI mode 0.
type Bus interface {
	// Exchange sends each frame with a chip select of its own, and replaces it with what came back.
	Exchange(frames [][3]byte) error
	io.Closer
}

// Opts says which chip to read.
type Opts struct {
	// Bits is 10 for an MCP3008, and 12 for an MCP3208.
	Bits    int
	Channel int
	// Reference is the voltage on the pin VREF.
	Reference float64
	Period    time.Duration
}

// Scale turns a sample's Raw into volts.
func (o Opts) Scale() recording.Line {
	return recording.Line{Gain: o.Reference / float64(int(Conversions)<<o.Bits)}
}

func (o Opts) name() string {
	if o.Bits == 10 {
		return "MCP3008"
	}
	return "MCP3208"
}

// request places the start bit, the bit for a single input and the channel so that the result ends the frame.
func (o Opts) request() [3]byte {
	bits := (0b11000 | o.Channel) << (o.Bits + 2)
	return [3]byte{byte(bits >> 16), byte(bits >> 8), byte(bits)}
}

type converter struct {
	Opts
	bus    Bus
	clock  device.Clock
	due    recording.Time
	frames [Conversions][3]byte
}

// New checks that a chip answers. It takes over the bus, and closes it even if it fails.
func New(bus Bus, clock device.Clock, o Opts) (device.Device, error) {
	c := &converter{Opts: o, bus: bus, clock: clock}
	if err := c.Poll(&device.Capture{}); err != nil {
		_ = bus.Close() // The first error is the one to tell.
		return nil, err
	}
	return c, nil
}

func (c *converter) Describe() recording.Meter {
	const frameTime = 24 * time.Second / Hertz
	return recording.Meter{Name: c.name(), Scale: c.Scale(), Period: c.Period, TimingError: frameTime}
}

func (c *converter) Due() recording.Time { return c.due }
func (c *converter) Close() error        { return c.bus.Close() }

func (c *converter) Poll(out device.Output) error {
	for i := range c.frames {
		c.frames[i] = c.request()
	}
	before := c.clock.Now()
	if c.due = c.due.Add(c.Period); c.due < before.Add(c.Period/2) {
		c.due = before.Add(c.Period)
	}
	if err := c.bus.Exchange(c.frames[:]); err != nil {
		return err
	}
	now := c.clock.Now()
	s, top := recording.Sample{End: now, Window: now.Sub(before)}, int64(1)<<c.Bits-1
	for _, frame := range c.frames {
		// The chip sends a zero before the result, and leaves the line alone until then.
		result := (int64(frame[1])<<8 | int64(frame[2])) & (2*top + 1)
		if result > top {
			return fmt.Errorf("no %s answers; check bus and cs, the wires, and which of the two chips it is", c.name())
		}
		s.Raw, s.Clipped = s.Raw+result, s.Clipped || result == top
	}
	if s.Window < c.Period { // Otherwise we were held up, and the time of the results is not known.
		out.Sample(s)
	}
	return nil
}
