package device

import (
	"fmt"

	"leadfoot/internal/warning"

	"periph.io/x/conn/v3/i2c"
)

// Registers reaches the big-endian registers of one chip on an I2C bus,
// without allocating.
type Registers struct {
	Bus  i2c.Bus
	Addr uint16
	w, r [5]byte
}

// String says where the chip is.
func (c *Registers) String() string { return fmt.Sprintf("address %#x on %s", c.Addr, c.Bus) }

// Read points the chip at a register and reads its size bytes.
func (c *Registers) Read(register byte, size int) (uint64, error) {
	c.w[0] = register
	return c.transfer(c.w[:1], c.r[:size])
}

// Reread reads the register that the chip already points at, in three fifths
// of the time.
func (c *Registers) Reread(size int) (uint64, error) { return c.transfer(nil, c.r[:size]) }

// Write sets a 16-bit register, and leaves the chip pointing at it.
func (c *Registers) Write(register byte, value uint16) error {
	c.w[0], c.w[1], c.w[2] = register, byte(value>>8), byte(value)
	_, err := c.transfer(c.w[:3], nil)
	return err
}

func (c *Registers) transfer(w, r []byte) (uint64, error) {
	if err := c.Bus.Tx(c.Addr, w, r); err != nil {
		return 0, fmt.Errorf("no answer from %s: %w", c, err)
	}
	var value uint64
	for _, b := range r {
		value = value<<8 | uint64(b)
	}
	return value, nil
}

// WarnOfSlowBus says that the bus has become slower than it was on opening.
func WarnOfSlowBus(out Output) {
	out.Warn(warning.MeterTiming, "the I2C bus slowed after the meter was opened, so there are fewer samples, "+
		"and their times are less exact than stated; "+
		"on a Pi it follows the core clock, "+
		"so give core_freq and core_freq_min the same value in config.txt (500 on a Pi 4), and reboot")
}
