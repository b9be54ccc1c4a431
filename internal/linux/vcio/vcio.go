// Package vcio asks a Raspberry Pi's firmware through its mailbox device. Call [Open].
//
// The kernel lets one message at a time into the mailbox, and a change of the CPU's clock
// is such a message too. So ask seldom while a policy runs.
package vcio

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"leadfoot/internal/linux/sysfs"
)

const (
	tagThrottled     = 0x00030046
	tagMeasuredClock = 0x00030047
	tagCommand       = 0x00030080
	// armClock is the CPU's number among the firmware's clocks.
	armClock = 3
	// replied is the status of a message that the firmware has answered.
	replied = 0x80000000
)

// A header starts a message of one tag. capacity is the size of the value that follows.
type header struct{ size, status, tag, capacity, length uint32 }

// A commandMessage carries text. The reply replaces the command.
type commandMessage struct {
	header
	failure uint32
	text    [4096]byte
	end     uint32
}

// A Mailbox is an open device. It is not for concurrent use.
type Mailbox struct {
	file    *os.File
	message commandMessage
}

// Open opens the mailbox of the machine under tree. The caller closes it.
func Open(tree sysfs.Dir) (*Mailbox, error) {
	// Newer systems keep the first for root. They give the group video the second,
	// which takes only text commands.
	file, err := tree.Open("dev/vcio")
	if err != nil && tree.Exists("dev/vcio_gencmd") {
		file, err = tree.Open("dev/vcio_gencmd")
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("there is no /dev/vcio, which only Raspberry Pi's own kernel has")
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%w; use sudo, or run \"sudo usermod -aG video $USER\" and log in again", err)
	case err != nil:
		return nil, err
	}
	return &Mailbox{file: file}, nil
}

// Close releases the device. m may be nil.
func (m *Mailbox) Close() error {
	if m == nil {
		return nil
	}
	return m.file.Close()
}

// Ask sends one of the text commands of vcgencmd, and returns the reply.
func (m *Mailbox) Ask(command string) (string, error) {
	c := &m.message
	*c = commandMessage{header: header{size: uint32(unsafe.Sizeof(*c)), tag: tagCommand, capacity: uint32(len(c.text))}}
	copy(c.text[:], command)
	if err := exchange(m.file, unsafe.Pointer(c)); err != nil {
		return "", fmt.Errorf("asking the firmware through %s: %w", m.file.Name(), err)
	}
	reply, _, _ := bytes.Cut(c.text[:], []byte{0})
	if c.status != replied || c.failure != 0 {
		return "", fmt.Errorf("the firmware refuses %s; it says %.60q", command, reply)
	}
	return string(reply), nil
}

// Flags returns the bits that tell of throttling and under-voltage. It clears none.
func (m *Mailbox) Flags() (int64, error) {
	if flags, err := strconv.ParseInt(m.value("get_throttled", "throttled="), 0, 64); err == nil {
		return flags, nil
	}
	words, err := m.property(tagThrottled, 0) // The word names the flags to clear.
	return int64(words[0]), err
}

// ClockKHz returns the CPU's clock as the firmware counts it, which takes about a millisecond.
// The kernel knows only the rate that it has asked for.
func (m *Mailbox) ClockKHz() (int, error) {
	// The reply is like "frequency(48)=1500345728". The number in brackets differs between models.
	hertz, err := strconv.ParseUint(m.value("measure_clock arm", "frequency("), 10, 32)
	if err != nil {
		words, err := m.property(tagMeasuredClock, armClock)
		if err != nil {
			return 0, err
		}
		hertz = uint64(words[1])
	}
	if hertz == 0 {
		return 0, errors.New("the firmware does not measure the clock")
	}
	return int(hertz / 1000), nil
}

// CoreVolts returns the voltage that the firmware has set for the CPU.
func (m *Mailbox) CoreVolts() (float64, error) {
	volts, err := strconv.ParseFloat(strings.TrimSuffix(m.value("measure_volts core", "volt="), "V"), 64)
	if err != nil || !(volts > 0) || math.IsInf(volts, 0) {
		return 0, errors.New("the firmware does not give the CPU's voltage")
	}
	return volts, nil
}

// value returns what follows "=" in the reply to a command, or "" unless the reply starts with prefix.
func (m *Mailbox) value(command, prefix string) string {
	reply, err := m.Ask(command)
	if err != nil || !strings.HasPrefix(reply, prefix) {
		return ""
	}
	_, value, _ := strings.Cut(reply, "=")
	return strings.TrimSpace(value)
}

// property asks by number, for older firmware that takes no text through the mailbox.
func (m *Mailbox) property(tag, argument uint32) ([2]uint32, error) {
	var p struct {
		header
		words [2]uint32
		end   uint32
	}
	p.header, p.words[0] = header{size: uint32(unsafe.Sizeof(p)), tag: tag, capacity: 8}, argument
	if err := exchange(m.file, unsafe.Pointer(&p)); err != nil {
		return p.words, fmt.Errorf("asking the firmware through %s: %w", m.file.Name(), err)
	}
	if p.status != replied {
		return p.words, fmt.Errorf("the firmware does not answer tag %#x", tag)
	}
	return p.words, nil
}
