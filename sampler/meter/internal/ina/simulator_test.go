package ina

import (
	"encoding/binary"
	"math"
	"time"

	"leadfoot/recording"
)

// A Simulator is a chip at the level of its registers, for an i2csim.Bus. It
// converts only when it is triggered. It keeps its own copy of the data sheets'
// figures, so that a slip in the driver's tables shows.
type Simulator struct {
	// Part is a model's name.
	Part string
	// Speed is the oscillator's rate as a fraction of nominal.
	Speed float64
	// Ohms is the shunt, and Volts the bus.
	Ohms, Volts float64
	// Amps returns the mean current.
	Amps func(from, to recording.Time) float64

	// Unused is how many of an INA3221's channels come before the one that is wired.
	Unused byte

	pointer byte
	config  uint16
	// ranges is the INA228's register 0, which is kept but has no effect.
	ranges uint16
	// The shunt is averaged from start to end. Results are due at done, if set.
	start, end, done recording.Time
	amps, volts      float64
	ready            bool
}

// Reset is a dip in the chip's supply.
func (s *Simulator) Reset() {
	s.pointer, s.config, s.done, s.amps, s.volts, s.ready = 0, 0, 0, 0, 0, false
}

// Write sets the pointer, and with two more bytes the register.
func (s *Simulator) Write(now recording.Time, w []byte) {
	s.catchUp(now)
	if s.pointer = w[0]; len(w) == 3 && s.pointer == 0 && s.Part == "INA228" {
		s.ranges = binary.BigEndian.Uint16(w[1:])
	}
	if len(w) < 3 || s.pointer != s.configRegister() {
		return
	}
	s.config, s.ready, s.done = binary.BigEndian.Uint16(w[1:]), false, 0
	if mode, window, total := s.timing(); mode == 3 {
		s.start = now.Add(40 * time.Microsecond)
		s.end, s.done = s.start.Add(time.Duration(1e3*window/s.Speed)), s.start.Add(time.Duration(1e3*total/s.Speed))
	}
}

func (s *Simulator) configRegister() byte {
	if s.Part == "INA228" {
		return 1
	}
	return 0
}

// timing decodes the config word. Times are in microseconds.
func (s *Simulator) timing() (mode uint16, window, total float64) {
	c, rounds := s.config, [8]float64{1, 4, 16, 64, 128, 256, 512, 1024}
	switch s.Part {
	case "INA219":
		times := [16]float64{84, 148, 276, 532, 84, 148, 276, 532, 532, 1060, 2130, 4260, 8510, 17020, 34050, 68100}
		return c & 7, times[c>>3&15], times[c>>3&15] + times[c>>7&15]
	case "INA228":
		times := [8]float64{50, 84, 150, 280, 540, 1052, 2074, 4120}
		total = (times[c>>9&7] + times[c>>6&7]) * rounds[c&7]
		return c >> 12, total, total
	}
	times := [8]float64{140, 204, 332, 588, 1100, 2116, 4156, 8244}
	if s.Part == "INA3221" {
		// It converts the channels that are on in turn. With averaging it would not give their means.
		if c>>12&7 != 4>>s.Unused || c>>9&7 != 0 {
			return 0, 0, 0
		}
		return c & 7, times[c>>3&7], times[c>>3&7] + times[c>>6&7]
	}
	total = (times[c>>6&7] + times[c>>3&7]) * rounds[c>>9&7]
	return c & 7, total, total
}

func (s *Simulator) catchUp(now recording.Time) {
	if s.done != 0 && now >= s.done {
		s.amps, s.volts, s.ready, s.done = s.Amps(s.start, s.end), s.Volts, true, 0
	}
}

// Read returns the register under the pointer.
func (s *Simulator) Read(now recording.Time, r []byte) {
	s.catchUp(now)
	value := s.register()
	for i := range r {
		r[i] = byte(value >> (8 * (len(r) - 1 - i)))
	}
}

func (s *Simulator) register() int64 {
	count := func(x, step, limit float64) int64 { return int64(max(-limit, min(math.Round(x/step), limit))) }
	var ready int64
	if s.ready {
		ready = 1
	}
	var registers map[byte]int64
	switch shunt := s.amps * s.Ohms; s.Part {
	case "INA219":
		registers = map[byte]int64{1: count(shunt, 1e-5, 32000), 2: count(s.volts, 0.004, 8000)<<3 | ready<<1}
	case "INA226":
		registers = map[byte]int64{1: count(shunt, 2.5e-6, 32767), 2: count(s.volts, 0.00125, 32767), 6: ready << 3,
			0xfe: 0x5449, 0xff: 0x2260}
	case "INA260":
		registers = map[byte]int64{1: count(s.amps, 0.00125, 32767), 2: count(s.volts, 0.00125, 32767), 6: ready << 3,
			0xfe: 0x5449, 0xff: 0x2270}
	case "INA3221":
		registers = map[byte]int64{1 + 2*s.Unused: count(shunt, 40e-6, 4095) << 3,
			2 + 2*s.Unused: count(s.volts, 0.008, 4095) << 3, 0xf: ready | 2, 0xfe: 0x5449, 0xff: 0x3220}
	case "INA228":
		registers = map[byte]int64{0: int64(s.ranges), 4: count(shunt, 0.16384/(1<<19), 524287) << 4,
			5: count(s.volts, 102.4/(1<<19), 524287) << 4, 0xb: ready<<1 | 1, 0x3e: 0x5449, 0x3f: 0x2281}
	}
	if s.pointer == s.configRegister() {
		return int64(s.config)
	}
	return registers[s.pointer]
}
