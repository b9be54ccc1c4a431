// Package fnirsi reads FNIRSI's USB testers, which send 100 readings a second as HID reports, and simulates them.
package fnirsi

import (
	"encoding/binary"
	"errors"
	"time"

	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
	"leadfoot/sampler/meter/internal/timeline"
)

// A Model is one of the testers.
type Model struct {
	Name            string
	Vendor, Product uint16
	// start is the third command of the handshake, and keepAlive the time between requests for more.
	start     byte
	keepAlive time.Duration
}

// Models lists the testers. The older two want a request for each report.
var Models = []Model{
	{"FNB58", 0x2e3c, 0x5558, commandStart, time.Second},
	{"FNB48S", 0x2e3c, 0x0049, commandStart, time.Second},
	{"FNB48", 0x0483, 0x003a, commandMore, 3 * time.Millisecond},
	{"C1", 0x0483, 0x003b, commandMore, 3 * time.Millisecond},
}

const (
	commandHello = 0x81
	commandStart = 0x82
	commandMore  = 0x83

	reportSize   = 64
	reportMark   = 0xaa
	typeReadings = 0x04
	perReport    = 4
	readingSize  = 15
	// step is one count, in volts or amperes.
	step       = 1e-5
	period     = 10 * time.Millisecond
	reportTime = perReport * period
)

// checksum is the CRC-8 that ends a report.
func checksum(report []byte) byte {
	sum := byte(0x42)
	for _, b := range report[1 : reportSize-1] {
		sum ^= b
		for range 8 {
			sum = sum<<1 ^ sum>>7*0x39
		}
	}
	return sum
}

type meter struct {
	Model
	link    device.Link
	clock   device.Clock
	counter timeline.Counter
	// asked is when more was last requested, and heard when a report last came.
	asked, heard recording.Time
}

// New starts the tester, and listens until it has matched its clock. The port reads and writes as hidraw does: one
// report at a time, with a report number before each that is written.
func New(dial func() (device.Port, error), clock device.Clock, model Model) (device.Device, error) {
	m := &meter{Model: model, link: device.Link{Dial: dial}, clock: clock}
	m.counter = timeline.Counter{Period: period, Tolerance: reportTime / 2, OnLoss: warnOfLoss}
	ready, err := device.RunUntil(m, clock, 6*time.Second, m.counter.Ready)
	if err == nil && !ready {
		err = errors.New("it sends no steady stream of readings; unplug its PC port, and plug it in again")
	}
	if err != nil {
		_ = m.Close() // The first error is the one to tell.
		return nil, err
	}
	return m, nil
}

func warnOfLoss(out device.Output) {
	out.Lose("reports from the meter are missing")
	out.Warn(warning.MeterOverrun, "reports from the FNIRSI tester were damaged or lost, and are marked as gaps; "+
		"try another USB cable or port")
}

func (m *meter) send(commands ...byte) error {
	for _, command := range commands {
		numbered := [1 + reportSize]byte{1: reportMark, 2: command}
		numbered[reportSize] = checksum(numbered[1:])
		if _, err := m.link.Port.Write(numbered[:]); err != nil {
			return m.link.Drop(err)
		}
	}
	m.asked = m.clock.Now()
	return nil
}

func (m *meter) Describe() recording.Meter {
	return recording.Meter{
		Name: "FNIRSI " + m.Name, Scale: recording.Line{Gain: step}, SupplyScale: &recording.Line{Gain: step},
		// It is not known which part of its 10 ms a reading covers.
		Period: period, TimingError: max(m.Clock().Error, period/3),
	}
}

// Due is just before the next report, so that Poll meets it as it arrives.
func (m *meter) Due() recording.Time         { return m.heard.Add(reportTime / 2) }
func (m *meter) Clock() recording.MeterClock { return m.counter.Clock() }

func (m *meter) Poll(out device.Output) error {
	fresh, err := m.link.Connect(m.clock.Now())
	if fresh {
		m.counter.Restart()
		err = m.send(commandHello, commandStart, m.start)
	}
	if err != nil {
		return err
	}
	m.link.Port.Wait(reportTime)
	var report [reportSize]byte
	for range 64 { // The kernel keeps so many.
		n, err := m.link.Port.Read(report[:])
		if err != nil {
			return m.link.Drop(err)
		}
		if n == 0 {
			break
		}
		m.heard = m.clock.Now()
		m.decode(report[:n])
	}
	if m.counter.Arrived(m.heard, out); m.clock.Now().Sub(m.asked) >= m.keepAlive {
		return m.send(commandMore)
	}
	return nil
}

func (m *meter) decode(report []byte) {
	switch {
	case len(report) != reportSize || report[0] != reportMark || report[1] != typeReadings:
	case report[reportSize-1] != checksum(report):
		m.counter.Skip(reportTime)
	default:
		for i := range perReport {
			reading := report[2+i*readingSize:]
			volts, amps := binary.LittleEndian.Uint32(reading), binary.LittleEndian.Uint32(reading[4:])
			m.counter.Add(recording.Sample{Raw: int64(amps), Aux: int64(volts)})
		}
	}
}

// Close reads until the tester stops by itself. It can freeze if its reports are not fetched.
func (m *meter) Close() error {
	if m.link.Port != nil {
		_, _ = device.Drain(m.link.Port, m.clock, 5*reportTime, 5*time.Second) // It may have been unplugged just now.
	}
	return m.link.Close()
}
