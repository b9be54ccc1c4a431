package ppk2

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"leadfoot/recording"
)

// A Simulator speaks the firmware's side of the protocol. It keeps its own copy of the protocol's figures, so that a
// slip in the driver shows.
type Simulator struct {
	// Amps returns the current of reading n, which ends at end. It reports false if that reading is lost.
	Amps func(n int64, end recording.Time) (float64, bool)
	// DriftPPM is how much faster its clock runs than ours.
	DriftPPM float64

	// These are what the host has set.
	Mode, Millivolts   int
	Powered, Streaming bool
	// Forbidden collects the commands that the host has no reason to send, such as a reset.
	Forbidden []byte

	heard, reply []byte
	began        recording.Time
	next         int64
	// The last reading was in this range, and so many more are spoilt by the change to it.
	lastRange, spoilt int
}

// simulatedRanges holds an invented calibration, of the size that real ones have.
var simulatedRanges = [5]struct{ top, r, gs, gi, o, s, i, ug float64 }{
	{50e-6, 1010, 0, 1, 100, 5e-8, -1e-7, 1},
	{500e-6, 102, 90, 0.98, 70, 6e-7, -1e-6, 1},
	{5e-3, 10.2, 15, 0.97, 60, 5e-6, 3e-5, 1},
	{50e-3, 0.96, 2, 0.96, 45, 6e-5, -3e-4, 1},
	{math.Inf(1), 0.055, 0.07, 0.95, 80, 0.003, -0.009, 1.02},
}

// Received takes bytes from the host.
func (s *Simulator) Received(b []byte, now recording.Time) {
	for _, next := range b {
		s.heard = append(s.heard, next)
		if len(s.heard) <= map[byte]int{0x0c: 1, 0x0d: 2, 0x11: 1}[s.heard[0]] {
			continue
		}
		switch s.heard[0] {
		case 0x06:
			s.Streaming, s.began, s.next = true, now, 0
		case 0x07:
			s.Streaming = false
		case 0x0c:
			s.Powered = s.heard[1] == 1
		case 0x0d:
			s.Millivolts = int(binary.BigEndian.Uint16(s.heard[1:]))
		case 0x11:
			s.Mode = int(s.heard[1])
		case 0x19:
			s.reply = append(s.reply, "Calibrated: 0\n"...)
			for n, c := range simulatedRanges {
				s.reply = fmt.Appendf(s.reply, "R%[1]d: %[2]f\nGS%[1]d: %[3]f\nGI%[1]d: %[4]f\nO%[1]d: %[5]f\n"+
					"S%[1]d: %.9[6]f\nI%[1]d: %.9[7]f\nUG%[1]d: %.2[8]f\n", n, c.r, c.gs, c.gi, c.o, c.s, c.i, c.ug)
			}
			s.reply = fmt.Appendf(s.reply, "VDD: %d\nHW: 1\nmode: %d\nIA: 56\nEND\n", s.Millivolts, s.Mode)
		default:
			s.Forbidden = append(s.Forbidden, s.heard[0])
		}
		s.heard = s.heard[:0]
	}
}

// Sent appends what the device has sent by now. A new stream falls behind by 0.2 s, and catches up within a second.
func (s *Simulator) Sent(b []byte, now recording.Time) []byte {
	b, s.reply = append(b, s.reply...), s.reply[:0]
	age := now.Sub(s.began)
	now = now.Add(-max(0, min(age*2/3, (time.Second-age)*2/7)))
	for ; s.Streaming; s.next++ {
		end := s.began.Add(time.Duration(1e4 * float64(s.next+1) / (1 + s.DriftPPM/1e6)))
		if end > now {
			break
		}
		amps, sent := s.Amps(s.next, end)
		if !s.Powered {
			amps = 0
		}
		if sent {
			const logicInputs = 0xff << 24
			b = binary.LittleEndian.AppendUint32(b, s.convert(amps)|uint32(s.next%64)<<18|logicInputs)
		}
	}
	return b
}

// convert returns the range and the reading for a current.
func (s *Simulator) convert(amps float64) uint32 {
	n := 0
	for amps > simulatedRanges[n].top {
		n++
	}
	if n != s.lastRange {
		s.lastRange, s.spoilt = n, 3
	}
	c := simulatedRanges[n]
	y := amps/c.ug - c.s*float64(s.Millivolts)/1000 - c.i
	x := 2 * y / (c.gi + math.Sqrt(c.gi*c.gi+4*c.gs*y))
	reading := math.Round((x*c.r*163840/1.8 + c.o) / 4)
	if s.spoilt > 0 {
		s.spoilt, reading = s.spoilt-1, 3*reading
	}
	return uint32(max(0, min(reading, 16383))) | uint32(n)<<14
}
