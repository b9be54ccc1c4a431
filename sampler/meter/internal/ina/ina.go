// Package ina drives Texas Instruments' INA219, INA226, INA260, INA228 and INA3221
// shunt monitors, and simulates them.
//
// It starts each conversion itself, so the window is known without a pin, and
// fetches one conversion's results while the chip works on the next. Current is
// the shunt's voltage over its resistance, which needs no calibration register.
package ina

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"periph.io/x/conn/v3/i2c"

	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

// Opts says which chip to read.
type Opts struct {
	Model Model
	Addr  uint16
	Ohms  float64
}

// wakeUp is how long after the write a conversion begins.
const wakeUp = 40 * us

// A stretch sums up a few conversions: how many there were, how many were
// fetched too late, and the quickest read among them.
type stretch struct {
	count, late int
	quickest    time.Duration
}

const (
	stretchLength = 8
	// holdPace keeps a bus that flips between two speeds at the pace of the slower.
	holdPace = 5 * time.Second
)

type monitor struct {
	device.Registers
	clock device.Clock
	Opts
	// pace is Model.paces[level], and neededAt when it was last not too slow.
	pace     pace
	level    int
	neededAt recording.Time
	// found is the config word that Close puts back, and foundRange the same for
	// the INA228's other config register.
	found, foundRange uint16
	// transfer is the least time that reading a register took of late, and
	// atOpening what it was at first.
	transfer, atOpening time.Duration
	recent              stretch

	// began is the start of the conversion under way, or zero. placed is set if
	// that instant is known well.
	began  recording.Time
	placed bool
	// The chip is asked at due, and must be ready by overdue.
	due, overdue recording.Time
}

// New checks that the chip is what o says. The bus stays the caller's to close.
func New(bus i2c.Bus, clock device.Clock, o Opts) (device.Device, error) {
	m := &monitor{Registers: device.Registers{Bus: bus, Addr: o.Addr}, clock: clock, Opts: o, transfer: time.Hour}
	for range 8 {
		before := clock.Now()
		word, err := m.Read(o.Model.config, 2)
		if err != nil {
			return nil, fmt.Errorf("%w; check the wiring, and the pins A0 and A1, which at GND give addr=0x40", err)
		}
		m.found, m.transfer = uint16(word), min(m.transfer, clock.Now().Sub(before))
	}
	if actual := m.identify(); actual.id != o.Model.id {
		if actual.id == 0 {
			return nil, fmt.Errorf("the chip at %s is not an %s: it lacks that part's ID; check addr. "+
				"If it is an INA219, name it ina219", &m.Registers, o.Model.Name)
		}
		return nil, fmt.Errorf("the chip at %s is an %s, not an %s; name it %s",
			&m.Registers, actual.Name, o.Model.Name, strings.ToLower(actual.Name))
	}
	if o.Model.config != 0 {
		word, err := m.Read(0, 2)
		if err != nil {
			return nil, err
		}
		m.foundRange = uint16(word)
	}
	m.level, m.atOpening = m.quickestLevel(), m.transfer
	m.pace = o.Model.paces[m.level]
	if err := m.prepare(); err != nil {
		_ = m.Close() // The first error is the one to tell.
		return nil, err
	}
	return m, nil
}

// quickestLevel returns the first pace at which both results are fetched before
// the next conversion replaces them.
func (m *monitor) quickestLevel() int {
	level := 0
	for level < len(m.Model.paces)-1 && m.Model.paces[level].window <= 3*m.transfer {
		level++
	}
	return level
}

// adapt follows the speed of the bus, which on a Pi changes with the core clock.
// It is called between conversions, with the time that a read has just taken.
func (m *monitor) adapt(took time.Duration, out device.Output) {
	r := &m.recent
	if r.count++; r.count == 1 || took < r.quickest {
		r.quickest = took
	}
	if r.count < stretchLength {
		return
	}
	m.transfer = r.quickest
	level := m.quickestLevel()
	if r.late > stretchLength/2 {
		level = max(level, min(m.level+1, len(m.Model.paces)-1))
	}
	if level > m.level && m.transfer > m.atOpening*9/8 {
		device.WarnOfSlowBus(out)
	}
	if now := m.clock.Now(); level >= m.level || now.Sub(m.neededAt) > holdPace {
		m.level, m.pace, m.neededAt = level, m.Model.paces[level], now
	}
	*r = stretch{}
}

// identify returns the model whose ID the chip gives, or else the INA219.
func (m *monitor) identify() Model {
	for _, model := range Models[1:] {
		// A chip may refuse a register that it does not have.
		if maker, err := m.Read(model.maker, 2); err == nil && maker == texasInstruments {
			if id, err := m.Read(model.maker+1, 2); err == nil && uint16(id)>>4 == model.id {
				return model
			}
		}
	}
	return INA219
}

func (m *monitor) prepare() error {
	if m.Model.config != 0 {
		// The INA228's other config register may hold a narrow range or a delay.
		if err := m.Write(0, 0); err != nil {
			return err
		}
	}
	if err := m.begin(); err != nil || m.Model.id != 0 {
		return err
	}
	word, err := m.Read(m.Model.config, 2)
	if err == nil && uint16(word) != m.pace.word {
		return fmt.Errorf("the chip at %s is not an %s: it does not keep that part's settings; check addr",
			&m.Registers, m.Model.Name)
	}
	return err
}

func (m *monitor) Describe() recording.Meter {
	return recording.Meter{
		Name:        m.Model.Name,
		Scale:       recording.Line{Gain: m.Model.AmpsPerCount(m.Ohms)},
		SupplyScale: &recording.Line{Gain: m.Model.busStep},
		Period:      m.wait() + 2*m.transfer,
		// The oscillator's error moves the window's middle.
		TimingError: time.Duration(math.Hypot(0.03*float64(m.pace.window), 0.2*float64(m.transfer))),
	}
}

func (m *monitor) wait() time.Duration { return wakeUp + m.pace.total*33/32 }

func (m *monitor) Due() recording.Time { return m.due }

func (m *monitor) begin() error {
	before := m.clock.Now()
	err := m.Write(m.Model.config, m.pace.word)
	after := m.clock.Now()
	// The word arrives at the end of the transfer, unless we were held up.
	slack := max(after.Sub(before)-m.transfer*3/4, 0)
	m.began, m.placed, m.due = after.Add(wakeUp-slack/2), slack < m.pace.window/2, after.Add(m.wait())
	m.overdue = after.Add(wakeUp + 2*m.pace.total)
	return err
}

var errStalled = errors.New("the chip does not finish its conversions, so it lost power or another program is using it")

func (m *monitor) Poll(out device.Output) error {
	err := m.step(out)
	if err != nil {
		m.began = 0
	}
	return err
}

func (m *monitor) step(out device.Output) error {
	if m.began == 0 {
		return m.begin()
	}
	asked := m.clock.Now()
	flags, err := m.Read(m.Model.flags, 2)
	switch {
	case err != nil:
		return err
	case flags&m.Model.ready == 0 && asked > m.overdue:
		return errStalled
	case flags&m.Model.ready == 0:
		m.due = m.clock.Now().Add(m.pace.total / 16)
		return nil
	}
	began, placed, window := m.began, m.placed, m.pace.window
	m.adapt(m.clock.Now().Sub(asked), out)
	replaced := m.clock.Now().Add(m.transfer/2 + m.pace.window*9/10)
	if err := m.begin(); err != nil {
		return err
	}
	shunt, err := m.Read(m.Model.shunt, m.Model.size)
	if err != nil {
		return err
	}
	bus, err := m.Read(m.Model.bus, m.Model.size)
	if err != nil || !placed || m.clock.Now() > replaced {
		m.recent.late++
		return err
	}
	unused := 64 - 8*m.Model.size
	raw := int64(shunt<<unused) >> (unused + m.Model.shuntShift)
	out.Sample(recording.Sample{
		End: began.Add(window), Window: window,
		Raw: raw, Aux: int64(bus >> m.Model.busShift), Clipped: max(raw, -raw) >= m.Model.limit,
	})
	return nil
}

func (m *monitor) Close() error {
	var err error
	if m.Model.config != 0 {
		err = m.Write(0, m.foundRange)
	}
	return errors.Join(err, m.Write(m.Model.config, m.found))
}
