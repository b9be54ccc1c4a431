package boards

import (
	"errors"
	"slices"

	"leadfoot/internal/linux/sysfs"
	"leadfoot/internal/linux/vcio"
	"leadfoot/recording"
)

// A Clock reads the frequency that a domain really runs at, from the best source that the
// board has. It is not for concurrent use.
type Clock struct {
	// At most one is set.
	mailbox *vcio.Mailbox
	driver  *sysfs.Number
}

// OpenClock opens the clock of a domain of the machine under root. The caller closes it.
// On a Raspberry Pi it is the firmware's measurement. Elsewhere it is what the kernel's
// driver reads back, which takes root and may only repeat the request.
func OpenClock(root string, d recording.Domain) *Clock {
	tree, c := sysfs.Root(root), &Clock{}
	// The firmware has one clock for the CPU.
	if slices.Contains(d.CPUs, 0) {
		if c.mailbox = openMailbox(tree); c.mailbox != nil && c.KHz() != 0 {
			return c
		}
		_ = c.mailbox.Close() // Nothing was written.
		c.mailbox = nil
	}
	c.driver = openPolicyFile(tree, d.ID, "cpuinfo_cur_freq")
	return c
}

// openPolicyFile returns a file of a domain, or nil if it cannot be opened.
func openPolicyFile(tree sysfs.Dir, id int, name string) *sysfs.Number {
	for _, policy := range policies(tree) {
		if policy.Number == id {
			file, _ := policy.OpenNumber(name, 10)
			return file
		}
	}
	return nil
}

// openMailbox returns a Pi's mailbox, or nil if there is none that answers.
func openMailbox(tree sysfs.Dir) *vcio.Mailbox {
	mailbox, err := vcio.Open(tree)
	if err != nil {
		return nil
	}
	if _, err := mailbox.Flags(); err != nil {
		_ = mailbox.Close() // Nothing was written.
		return nil
	}
	return mailbox
}

// KHz returns the frequency now, or zero if it is not known. Compare it with [SameClock].
func (c *Clock) KHz() int {
	switch {
	case c.mailbox != nil:
		kHz, _ := c.mailbox.ClockKHz()
		return kHz
	case c.driver != nil:
		kHz, _ := c.driver.Read() // It may hold "<unknown>".
		return int(kHz)
	}
	return 0
}

// Volts returns the voltage of the domain's cores now, or zero if it is not known.
func (c *Clock) Volts() float64 {
	if c.mailbox == nil {
		return 0
	}
	volts, _ := c.mailbox.CoreVolts()
	return volts
}

// Measured reports whether the frequency is a measurement, and not the driver's word.
func (c *Clock) Measured() bool { return c.mailbox != nil }

// Source names where the frequency comes from, for a message.
func (c *Clock) Source() string {
	if c.Measured() {
		return "the clock that the firmware measures"
	}
	return "cpuinfo_cur_freq"
}

// Close releases the clock's file.
func (c *Clock) Close() error { return errors.Join(c.mailbox.Close(), c.driver.Close()) }

// SameClock reports whether a reading is of a step. A measurement is a little off the table.
func SameClock(readKHz, stepKHz int) bool { return max(readKHz-stepKHz, stepKHz-readKHz) <= stepKHz/50 }
