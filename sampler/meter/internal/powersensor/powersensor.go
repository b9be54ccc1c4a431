// Package powersensor reads a PowerSensor3, which streams 20,000 frames a second
// over USB, and simulates one. It never sends the commands that rewrite the
// device's calibration or restart it.
package powersensor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

const (
	commandConfig = 'R'
	commandStream = 'S'
	commandStop   = 'T'
	// commandNext asks for the next record. Any byte does, and this one means
	// nothing by itself.
	commandNext = 's'

	// batch is the time between reads, in which the terminal's 4 kB do not fill.
	// It is no multiple of USB's millisecond.
	batch = 7870 * time.Microsecond
)

// AnyPair asks for the only pair that is in use.
const AnyPair = -1

type meter struct {
	link   device.Link
	clock  device.Clock
	pair   int
	config [sensors]Sensor
	about  recording.Meter
	due    recording.Time

	buffer [4096 + frameSize]byte
	held   int
	stream stream
}

// New opens the device, reads its calibration, and listens until it has matched
// its clock.
func New(dial func() (device.Port, error), clock device.Clock, pair int) (device.Device, error) {
	m := &meter{link: device.Link{Dial: dial}, clock: clock, pair: pair}
	if err := m.open(); err != nil {
		_ = m.Close() // The first error is the one to tell.
		return nil, err
	}
	return m, nil
}

func (m *meter) open() (err error) {
	if _, err := m.link.Connect(m.clock.Now()); err != nil {
		return err
	}
	if m.config, err = m.handshake(); err != nil {
		return err
	}
	if err := m.describe(); err != nil {
		return err
	}
	if err := m.send(commandStream); err != nil {
		return err
	}
	if ready, err := device.RunUntil(m, m.clock, 10*time.Second, m.stream.timeline.Ready); !ready {
		return cmp.Or(err, errors.New("it sends no steady stream of frames; try another USB cable or port"))
	}
	m.about.Period, m.about.TimingError = m.stream.period, m.Clock().Error
	return nil
}

func (m *meter) send(command byte) error {
	_, err := m.link.Port.Write([]byte{command})
	return err
}

// Before firmware 1.3.0 a record of the configuration has 25 bytes, so the wait for a whole one ends here.
var errWrongDevice = errors.New("the device does not answer as a PowerSensor3 does; " +
	"check dev, and that its firmware is 1.3.0 or later")

func (m *meter) receive(b []byte) error {
	for deadline := m.clock.Now().Add(3 * time.Second); len(b) > 0; {
		if m.clock.Now() > deadline {
			return errWrongDevice
		}
		m.link.Port.Wait(50 * time.Millisecond)
		n, err := m.link.Port.Read(b)
		if err != nil {
			return err
		}
		b = b[n:]
	}
	return nil
}

// handshake stops a stream that a killed reader left running, and fetches the
// configuration.
func (m *meter) handshake() (config [sensors]Sensor, err error) {
	if err := m.send(commandStop); err != nil {
		return config, err
	}
	if silent, err := device.Drain(m.link.Port, m.clock, 100*time.Millisecond, 3*time.Second); !silent {
		return config, cmp.Or(err, errWrongDevice)
	}
	var record [recordSize]byte
	err = m.send(commandConfig)
	for i := 0; i < sensors && err == nil; i++ {
		if err = m.receive(record[:]); err == nil {
			config[i], err = parseSensor(record[:])
			err = errors.Join(err, m.send(commandNext))
		}
	}
	if err == nil {
		if err = m.receive(record[:1]); err == nil && record[0] != 'D' {
			err = errWrongDevice
		}
	}
	return config, err
}

func (m *meter) describe() error {
	var used []int
	var names []string
	for pair := range sensors / 2 {
		if m.config[2*pair].InUse && m.config[2*pair+1].InUse {
			used = append(used, pair)
			names = append(names, fmt.Sprintf("pair=%d (%q)", pair, text(m.config[2*pair].Pair)))
		}
	}
	switch {
	case len(used) == 0:
		return errors.New("none of its sensor pairs is in use; set one up with the maker's psconfig")
	case m.pair == AnyPair && len(used) == 1:
		m.pair = used[0]
	case !slices.Contains(used, m.pair):
		return fmt.Errorf("say which of its sensor pairs feeds the board: %s", strings.Join(names, ", "))
	}
	amps, ampsOK := m.config[2*m.pair].scale()
	volts, voltsOK := m.config[2*m.pair+1].scale()
	if !ampsOK || !voltsOK {
		return fmt.Errorf("pair %d holds no usable calibration; set it up with the maker's psconfig", m.pair)
	}
	m.about = recording.Meter{Name: "PowerSensor3", Scale: amps, SupplyScale: &volts, Calibrated: true}
	return nil
}

func (m *meter) Describe() recording.Meter   { return m.about }
func (m *meter) Due() recording.Time         { return m.due }
func (m *meter) Clock() recording.MeterClock { return m.stream.timeline.Clock() }

func (m *meter) Poll(out device.Output) error {
	if err := m.link.Resume(m.clock.Now(), m.resume); err != nil {
		return err
	}
	m.due = m.clock.Now().Add(batch)
	const reads = 32 // Enough for the kernel's whole backlog.
	decode := func(b []byte) []byte { return m.decode(b, out) }
	if err := m.link.ReadBacklog(m.buffer[:], &m.held, reads, decode); err != nil {
		return err
	}
	m.stream.arrived(m.clock.Now(), out)
	return nil
}

// resume restarts a device that has been plugged in again.
func (m *meter) resume() error {
	config, err := m.handshake()
	if err != nil {
		return err
	}
	if !slices.Equal(config[2*m.pair:][:2], m.config[2*m.pair:][:2]) {
		return errors.New("another PowerSensor3 has been plugged in")
	}
	m.held = 0
	m.stream.restart()
	return m.send(commandStream)
}

// decode takes the frames in b, and returns what may be the start of the next.
func (m *meter) decode(b []byte, out device.Output) []byte {
	at := 2 + 4*m.pair
	for len(b) >= frameSize {
		if isFrame(b) {
			m.stream.take(level(b), level(b[at:]), level(b[at+2:]))
			b = b[frameSize:]
			continue
		}
		out.Warn(warning.MeterNoise, "some frames from the PowerSensor3 were damaged, and are marked as gaps; "+
			"try another USB cable or port")
		b = b[1:]
	}
	return b
}

func (m *meter) Close() error {
	if m.link.Port != nil {
		_ = m.send(commandStop) // It may have been unplugged just now.
	}
	return m.link.Close()
}
