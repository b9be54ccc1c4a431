// Package ppk2 reads Nordic's Power Profiler Kit II, which streams 100,000 readings a second over USB, and simulates
// one. The board's current flows through a switch in the kit, which opens when the port is closed.
package ppk2

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"time"

	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
	"leadfoot/sampler/meter/internal/timeline"
)

const (
	commandStart       = 0x06
	commandStop        = 0x07
	commandPower       = 0x0c
	commandVoltage     = 0x0d
	commandMode        = 0x11
	commandCalibration = 0x19
	modeAmmeter        = 1
	modeSource         = 2

	// MaxAmps is the most current that the kit is made for.
	MaxAmps = 1.0
	// MaxVolts is the same for the voltage.
	MaxVolts = 5.0

	readingTime = 10 * time.Microsecond
	// perSample readings are averaged, since USB does not show their times to better than a millisecond.
	perSample = 5
	// batch is the time between reads, in which the terminal's 4 kB do not fill.
	// It is no multiple of USB's millisecond.
	batch = 7870 * time.Microsecond
	// catchUp is how long a new stream runs behind.
	catchUp = 1200 * time.Millisecond
	// unsettled is how many readings are wrong after a change of range.
	unsettled = 3
	// wordsToAlign is how many counters in a row show where the words begin.
	wordsToAlign = 8
)

// A word is one reading as it is sent.
type word uint32

const (
	wordSize   = 4
	topReading = 1<<14 - 1
	topCounter = 1<<6 - 1
)

func wordAt(b []byte) word     { return word(binary.LittleEndian.Uint32(b)) }
func (w word) reading() uint32 { return uint32(w) & topReading }
func (w word) counter() uint32 { return uint32(w) >> 18 & topCounter }

// currentRange includes the unused bit above the range, which makes a misplaced word easier to know.
func (w word) currentRange() uint32 { return uint32(w) >> 14 & 0xf }

func (w word) is(counter uint32) bool {
	return w.counter() == counter&topCounter && w.currentRange() < ranges
}

// Opts says how the board is fed.
type Opts struct {
	Volts float64
	// Source is set if the kit is the supply, and not in series with one.
	Source bool
}

type meter struct {
	Opts
	link   device.Link
	clock  device.Clock
	curves [ranges]curve
	due    recording.Time
	// steadyAt is when the stream has caught up.
	steadyAt recording.Time
	counter  timeline.Counter

	buffer [4096 + wordsToAlign*wordSize]byte
	held   int
	// next is the counter of the next word. aligned is set while the buffer begins with a word.
	next    uint32
	aligned bool
	// amps is the last settled reading, in lastRange. It stands in for the next toSettle readings.
	amps      float64
	lastRange uint32
	toSettle  int
	// The sample under way has count readings.
	count   int
	sum     float64
	clipped bool
}

// ErrNoAnswer is the error for any other device, and for the second of the kit's two ports.
var ErrNoAnswer = errors.New("the device does not answer as a PPK2 does; " +
	"a PPK2 has two ports, so set dev to the other one")

// New reads the kit's calibration, switches the board on, and listens until it has matched the kit's clock.
func New(dial func() (device.Port, error), clock device.Clock, o Opts) (device.Device, error) {
	m := &meter{Opts: o, link: device.Link{Dial: dial}, clock: clock}
	m.counter = timeline.Counter{Period: perSample * readingTime, Tolerance: 2 * time.Millisecond, OnLoss: warnOfLoss}
	ready, err := device.RunUntil(m, clock, 15*time.Second, m.counter.Ready)
	if err == nil && !ready {
		err = errors.New("it sends no steady stream of readings; try another USB cable or port")
	}
	if err != nil {
		_ = m.Close() // The first error is the one to tell.
		return nil, err
	}
	return m, nil
}

func warnOfLoss(out device.Output) {
	out.Lose("readings from the meter are missing")
	out.Warn(warning.MeterOverrun, "readings from the PPK2 were lost, and are marked as gaps; "+
		"give it a USB port of its own, and stop other work on the machine that reads it")
}

// send writes one command, since the firmware takes one from each USB packet.
func (m *meter) send(command ...byte) error {
	_, err := m.link.Port.Write(command)
	m.clock.SleepUntil(m.clock.Now().Add(2 * time.Millisecond))
	return err
}

// stop ends a stream, which also goes on after a reader was killed.
func (m *meter) stop() error {
	if err := m.send(commandStop); err != nil {
		return err
	}
	silent, err := device.Drain(m.link.Port, m.clock, 100*time.Millisecond, 2*time.Second)
	if err == nil && !silent {
		return ErrNoAnswer
	}
	return err
}

func (m *meter) readCalibration() error {
	err := m.send(commandCalibration)
	var text []byte
	for deadline := m.clock.Now().Add(2500 * time.Millisecond); err == nil && !bytes.Contains(text, []byte("END")); {
		if m.clock.Now() > deadline {
			return ErrNoAnswer
		}
		m.link.Port.Wait(50 * time.Millisecond)
		var n int
		n, err = m.link.Port.Read(m.buffer[:])
		text = append(text, m.buffer[:n]...)
	}
	if err == nil {
		m.curves, err = parseCalibration(string(text), m.Volts)
	}
	return err
}

// start sets the mode and the voltage before the power, since the kit keeps those of its last use.
func (m *meter) start() error {
	if err := m.stop(); err != nil {
		return err
	}
	if err := m.readCalibration(); err != nil {
		return err
	}
	mode, millivolts := byte(modeAmmeter), uint16(math.Round(1000*m.Volts))
	if m.Source {
		mode = modeSource
	}
	for _, command := range [][]byte{
		{
			commandVoltage, byte(millivolts >> 8), byte(millivolts),
		}, {commandMode, mode}, {commandPower, 1}, {commandStart},
	} {
		if err := m.send(command...); err != nil {
			return err
		}
	}
	m.held, m.aligned, m.steadyAt = 0, false, m.clock.Now().Add(catchUp)
	return nil
}

func (m *meter) Describe() recording.Meter {
	return recording.Meter{
		Name: "PPK2 (up to 1 A)", Scale: recording.Line{Gain: 1e-6}, Calibrated: true,
		Period: m.counter.Period, TimingError: m.Clock().Error,
	}
}

func (m *meter) Due() recording.Time         { return m.due }
func (m *meter) Clock() recording.MeterClock { return m.counter.Clock() }

func (m *meter) Poll(out device.Output) error {
	if err := m.link.Resume(m.clock.Now(), m.start); err != nil {
		return err
	}
	m.due = m.clock.Now().Add(batch)
	const reads = 64 // Enough for the kernel's whole backlog.
	decode := func(b []byte) []byte { return m.decode(b, out) }
	if err := m.link.ReadBacklog(m.buffer[:], &m.held, reads, decode); err != nil {
		return err
	}
	if now := m.clock.Now(); now < m.steadyAt {
		m.counter.Restart()
	} else {
		m.counter.Arrived(now, out)
	}
	return nil
}

// decode takes the words in b, and returns the bytes that it cannot use yet.
func (m *meter) decode(b []byte, out device.Output) []byte {
	for len(b) >= wordSize {
		switch w := wordAt(b); {
		case m.aligned && w.is(m.next):
			m.take(w, out)
			m.next, b = m.next+1, b[wordSize:]
		case len(b) < wordsToAlign*wordSize:
			m.aligned = false
			return b
		case startsWithWords(b):
			missing := int((w.counter()-m.next)&topCounter) + m.count
			m.counter.Skip(time.Duration(missing) * readingTime)
			m.aligned, m.next, m.count, m.sum, m.clipped = true, w.counter(), 0, 0, false
		default:
			m.aligned, b = false, b[1:]
		}
	}
	return b
}

func startsWithWords(b []byte) bool {
	first := wordAt(b).counter()
	for i := range uint32(wordsToAlign) {
		if !wordAt(b[i*wordSize:]).is(first + i) {
			return false
		}
	}
	return true
}

func (m *meter) take(w word, out device.Output) {
	r := w.currentRange()
	if r != m.lastRange && m.toSettle == 0 {
		m.toSettle = unsettled
	}
	if m.lastRange = r; m.toSettle > 0 {
		m.toSettle--
	} else {
		m.amps = m.curves[r].amps(w.reading())
		m.clipped = m.clipped || m.amps > MaxAmps || r == ranges-1 && w.reading() == topReading
	}
	m.sum += m.amps
	if m.count++; m.count < perSample {
		return
	}
	if m.clipped {
		out.Warn(warning.MeterClipped, "the board drew more than the 1 A that a PPK2 can measure, so those readings "+
			"cannot be trusted; it suits a Pi Zero, and a Pi 3, 4 or 5 needs another meter")
	}
	m.counter.Add(recording.Sample{Raw: int64(math.Round(m.sum * (1e6 / perSample))), Clipped: m.clipped})
	m.count, m.sum, m.clipped = 0, 0, false
}

// Close cuts the board's power.
func (m *meter) Close() error {
	if m.link.Port != nil {
		_ = m.stop() // It may have been unplugged just now.
	}
	return m.link.Close()
}
