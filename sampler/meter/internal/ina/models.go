package ina

import "time"

// A Model is one part's register map.
type Model struct {
	Name string
	// id is the device ID less its revision, in the register after maker. The
	// INA219 has none.
	maker byte
	id    uint16

	config, shunt, bus, flags byte
	// size is the length in bytes of the two results. shuntShift and busShift
	// count the bits below their values.
	size, shuntShift, busShift int
	ready                      uint64
	// limit is the largest shunt reading.
	limit int64
	// shuntStep is in volts, or in amperes if the shunt is Internal.
	shuntStep, busStep float64
	Internal           bool
	// paces lists ways to convert once, from the quickest.
	paces []pace
}

// A pace is a config word that starts one conversion of both inputs.
type pace struct {
	word uint16
	// window is the time over which the shunt is averaged, and total the time
	// until both results are ready.
	window, total time.Duration
}

const (
	texasInstruments = 0x5449
	modeOnce         = 3
	us               = time.Microsecond
)

// interleaved builds the paces of a chip that alternates its inputs while it
// averages them. Four or more rounds spread the shunt's share over the window.
func interleaved(word func(conversion, averaging uint16) uint16, first uint16,
	conversions ...time.Duration) (paces []pace) {
	for averaging, rounds := range []time.Duration{4, 16, 64} {
		for i, conversion := range conversions {
			total := 2 * rounds * conversion
			paces = append(paces, pace{word(first+uint16(i), uint16(averaging+1)), total, total})
		}
	}
	return paces
}

var paces226 = interleaved(func(conversion, averaging uint16) uint16 {
	return averaging<<9 | conversion<<6 | conversion<<3 | modeOnce
}, 0, 140*us, 204*us, 332*us)

// The INA219 averages the shunt, and then reads the bus once, at 11 bits.
func paces219() (paces []pace) {
	const widestRanges, bus11Bits = 1<<13 | 3<<11, 2 << 7
	for doublings := uint16(1); doublings <= 7; doublings++ {
		window := 532 * us << doublings
		paces = append(paces, pace{widestRanges | bus11Bits | (8+doublings)<<3 | modeOnce, window, window + 276*us})
	}
	return paces
}

// The parts.
var (
	INA219 = Model{
		Name: "INA219", shunt: 1, bus: 2, flags: 2, size: 2, busShift: 3, ready: 1 << 1,
		limit: 32000, shuntStep: 10e-6, busStep: 4e-3, paces: paces219(),
	}
	INA226 = Model{
		Name: "INA226", maker: 0xfe, id: 0x226, shunt: 1, bus: 2, flags: 6, size: 2, ready: 1 << 3,
		limit: 1<<15 - 1, shuntStep: 2.5e-6, busStep: 1.25e-3, paces: paces226,
	}
	INA260 = Model{
		Name: "INA260", maker: 0xfe, id: 0x227, shunt: 1, bus: 2, flags: 6, size: 2, ready: 1 << 3,
		limit: 1<<15 - 1, shuntStep: 1.25e-3, busStep: 1.25e-3, Internal: true, paces: paces226,
	}
	INA228 = Model{
		Name: "INA228", maker: 0x3e, id: 0x228, config: 1, shunt: 4, bus: 5, flags: 0xb, size: 3, shuntShift: 4,
		busShift: 4, ready: 1 << 1,
		limit: 1<<19 - 1, shuntStep: 312.5e-9, busStep: 195.3125e-6,
		paces: interleaved(func(conversion, averaging uint16) uint16 {
			return modeOnce<<12 | conversion<<9 | conversion<<6 | averaging
		}, 2, 150*us, 280*us, 540*us),
	}
)

// INA3221 returns one of that part's channels, from 1 to 3, and switches the others off. Its averaging is a running
// filter that mixes in earlier results, so each pace is one long conversion of the shunt and a short one of the bus.
func INA3221(channel int) Model {
	m := Model{
		Name: "INA3221", maker: 0xfe, id: 0x322, shunt: byte(2*channel - 1), bus: byte(2 * channel), flags: 0xf,
		size: 2, shuntShift: 3, busShift: 3, ready: 1, limit: 1<<12 - 1, shuntStep: 40e-6, busStep: 8e-3,
	}
	for i, window := range []time.Duration{1100 * us, 2116 * us, 4156 * us, 8244 * us} {
		m.paces = append(m.paces, pace{1<<(15-channel) | uint16(4+i)<<3 | modeOnce, window, window + 140*us})
	}
	return m
}

// Models lists the parts.
var Models = []Model{INA219, INA226, INA260, INA228, INA3221(1)}

// AmpsPerCount returns one step of the current through a shunt of so many ohms.
func (m Model) AmpsPerCount(ohms float64) float64 {
	if m.Internal {
		return m.shuntStep
	}
	return m.shuntStep / ohms
}
