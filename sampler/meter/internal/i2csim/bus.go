// Package i2csim is an I2C bus in virtual time, for simulated chips.
package i2csim

import (
	"syscall"
	"time"

	"periph.io/x/conn/v3/physic"

	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

// A Chip is the register side of a device.
type Chip interface {
	// Write takes a message whose last bit arrives at now.
	Write(now recording.Time, w []byte)
	// Read fills r with what the chip latches at now.
	Read(now recording.Time, r []byte)
}

// A Bus is an i2c.Bus with one chip. A transfer moves the clock by its time on
// the wire and in the kernel.
type Bus struct {
	Clock *device.VirtualClock
	Addr  uint16
	Chip  Chip
	Speed physic.Frequency
	// Delay, if set, returns the time spent in the kernel. It is called before
	// and after the wire is used.
	Delay func() time.Duration
	// Err, while it is set, fails every transfer.
	Err error
}

func (b *Bus) String() string { return "the simulated bus" }

// SetSpeed sets the bus clock.
func (b *Bus) SetSpeed(f physic.Frequency) error {
	b.Speed = f
	return nil
}

// Tx writes w and then reads r, after a repeated start.
func (b *Bus) Tx(addr uint16, w, r []byte) error {
	const addressBits, byteBits = 10, 9 // With the start condition and acknowledgements.
	bit := b.Speed.Period()
	pass := func(bits int) { b.Clock.At = b.Clock.At.Add(time.Duration(bits) * bit) }
	b.delay()
	defer b.delay()
	if b.Err != nil || addr != b.Addr {
		if pass(addressBits); b.Err != nil {
			return b.Err
		}
		return syscall.ENXIO
	}
	if len(w) > 0 {
		pass(addressBits + byteBits*len(w))
		b.Chip.Write(b.Clock.At, w)
	}
	if len(r) > 0 {
		pass(addressBits)
		b.Chip.Read(b.Clock.At, r)
		pass(byteBits * len(r))
	}
	pass(1)
	return nil
}

func (b *Bus) delay() {
	if b.Delay != nil {
		b.Clock.At = b.Clock.At.Add(b.Delay())
	}
}
