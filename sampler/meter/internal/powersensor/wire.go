package powersensor

import (
	"bytes"
	"encoding/binary"
	"math"
	"time"

	"leadfoot/recording"
)

const (
	sensors = 8
	// A frame is a time word and then a word for each sensor. A word is
	// 1iiihhhh 0mllllll: the sensor, a marker and a 10-bit level.
	frameSize = 2 * (1 + sensors)
	topLevel  = 1023
	// wrap is the span of the time word, which counts microseconds.
	wrap       = 1024 * time.Microsecond
	recordSize = 41
)

// A Sensor is one record of the device's configuration. Even ones measure
// amperes, and the next odd one that pair's volts.
type Sensor struct {
	Type, Pair        [16]byte
	Vref, Sensitivity float32
	InUse             bool
}

func parseSensor(record []byte) (s Sensor, err error) {
	_, err = binary.Decode(record, binary.LittleEndian, &s)
	return s, err
}

func text(field [16]byte) string {
	name, _, _ := bytes.Cut(field[:], []byte{0})
	return string(bytes.TrimSpace(name))
}

// scale maps a level to the sensor's unit. It reports false for a record that
// was never calibrated.
func (s Sensor) scale() (recording.Line, bool) {
	vref, sensitivity := float64(s.Vref), float64(s.Sensitivity)
	line := recording.Line{Gain: 3.3 / topLevel / sensitivity, Offset: -vref / sensitivity}
	return line, math.Abs(vref) <= 4 && math.Abs(sensitivity) > 1e-4 && math.Abs(sensitivity) < 100
}

func level(word []byte) uint16 { return uint16(word[0]&0xf)<<6 | uint16(word[1]&0x3f) }

// isFrame reports whether b begins with a time word and all eight sensors in
// order. Only sensor 0 may carry a marker, which is the user's.
func isFrame(b []byte) bool {
	const (
		mask0, want0 = 0xc0f0_c0f0_80f0_c0f0, 0x00a0_0090_0080_40f0
		mask1, want1 = 0xc0f0_c0f0_c0f0_c0f0, 0x00e0_00d0_00c0_00b0
	)
	le := binary.LittleEndian
	return le.Uint64(b)&mask0 == want0 && le.Uint64(b[8:])&mask1 == want1 && le.Uint16(b[16:])&0xc0f0 == 0x00f0
}
