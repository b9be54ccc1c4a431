package ads1x15

import (
	"encoding/binary"
	"math"

	"leadfoot/recording"
)

// A Simulator is the chip at the level of its registers, for an i2csim.Bus.
type Simulator struct {
	model Model
	// Speed is the oscillator's rate as a fraction of nominal. A change takes
	// effect after the next transfer.
	Speed float64
	// Volts returns the mean voltage of an input. It is called at most once for
	// a conversion, and only after that has ended.
	Volts func(in Input, from, to recording.Time) float64

	registers [4]uint16
	pointer   byte
	// The conversion under way, if any, began at start with these settings.
	converting bool
	start      float64
	settings   uint16
	period     float64
}

// NewSimulator returns a chip that has just been given power.
func NewSimulator(model Model, speed float64, volts func(in Input, from, to recording.Time) float64) *Simulator {
	s := &Simulator{model: model, Speed: speed, Volts: volts}
	s.Reset()
	return s
}

// Reset is a dip in the chip's supply.
func (s *Simulator) Reset() {
	s.registers = [4]uint16{regConfig: configAtReset &^ configStart, regLow: 0x8000, regHigh: 0x7fff}
	s.pointer, s.converting = regResult, false
}

// Write sets the pointer, and with two more bytes the register.
func (s *Simulator) Write(now recording.Time, w []byte) {
	s.catchUp(now)
	if s.pointer = w[0] & 3; len(w) < 3 || s.pointer == regResult {
		return
	}
	value := binary.BigEndian.Uint16(w[1:])
	if s.pointer != regConfig {
		s.registers[s.pointer] = value
		return
	}
	s.registers[regConfig] = value &^ configStart
	if !s.converting && (value&configSingle == 0 || value&configStart != 0) {
		s.begin(float64(now.Add(wakeUp)))
	}
}

// Read returns the register under the pointer.
func (s *Simulator) Read(now recording.Time, r []byte) {
	s.catchUp(now)
	value := s.registers[s.pointer]
	if s.pointer == regConfig && !s.converting {
		value |= configStart
	}
	for i := range r {
		r[i] = byte(value >> (8 * (1 - i%2)))
	}
}

// NextPulse returns when the ALERT/RDY pin next pulses after now, or zero if
// the chip is not set up to do that.
func (s *Simulator) NextPulse(now recording.Time) recording.Time {
	s.catchUp(now)
	r := s.registers
	if !s.converting || r[regConfig]&configNoAlert == configNoAlert || r[regHigh]&0x8000 == 0 || r[regLow]&0x8000 != 0 {
		return 0
	}
	return recording.Time(math.Ceil(s.start + s.period))
}

func (s *Simulator) begin(at float64) {
	s.converting, s.start, s.settings = true, at, s.registers[regConfig]
	s.period = 1e9 / (s.model.rates[s.settings>>rateShift&7] * s.Speed)
}

// catchUp ends the conversions that are due, and computes the last of them.
func (s *Simulator) catchUp(now recording.Time) {
	var from, to float64
	var settings uint16
	ended := false
	for s.converting && s.start+s.period <= float64(now) {
		from, to, settings, ended = s.start, s.start+s.period, s.settings, true
		if s.converting = s.registers[regConfig]&configSingle == 0; s.converting {
			s.begin(to)
		}
	}
	if !ended {
		return
	}
	fullScale := [8]float64{6.144, 4.096, 2.048, 1.024, 0.512, 0.256, 0.256, 0.256}[settings>>rangeShift&7]
	step := float64(s.model.unused + 1)
	volts := s.Volts(Input(settings>>inputShift&7), recording.Time(from), recording.Time(to))
	code := math.Round(volts/fullScale*32768/step) * step
	s.registers[regResult] = uint16(int16(max(-32768, min(code, 32768-step))))
}
