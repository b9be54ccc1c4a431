package fnirsi

import (
	"bytes"
	"encoding/binary"
	"math"
	"time"

	"leadfoot/recording"
)

// A Simulator speaks the tester's side of the protocol. It keeps its own copy of the protocol's figures, so that a
// slip in the driver shows.
type Simulator struct {
	// Older is set for an FNB48 or a C1.
	Older bool
	// Amps returns the current of the reading that ends at end, on a rail of 5.1 V.
	Amps func(end recording.Time) float64
	// Spoil may change report n, or drop it.
	Spoil func(n int, report []byte) []byte

	commands     []byte
	began, until recording.Time
	next         int
}

// remainder divides the bits of a message by x⁸+x⁵+x⁴+x³+1.
func remainder(message []byte) byte {
	register := 0x42
	for bit := range 8 * len(message) {
		if register <<= 1; register>>8 != int(message[bit/8]>>(7-bit%8)&1) {
			register ^= 0x39
		}
		register &= 0xff
	}
	return byte(register)
}

// Received takes one write to hidraw.
func (s *Simulator) Received(b []byte, now recording.Time) {
	sums := map[byte]byte{0x81: 0x8e, 0x82: 0x96, 0x83: 0x9e}
	if len(b) != 65 || b[0] != 0 || b[1] != 0xaa || b[64] != sums[b[2]] {
		return
	}
	handshake, patience := []byte{0x81, 0x82, 0x82}, 1500*time.Millisecond
	if s.Older {
		handshake[2], patience = 0x83, 100*time.Millisecond
	}
	if s.commands = append(s.commands, b[2]); bytes.HasSuffix(s.commands, handshake) {
		s.began, s.until, s.next = now, now.Add(patience), 0
	} else if b[2] == 0x83 && now < s.until {
		s.until = now.Add(patience)
	}
}

// end is when reading n ends, by a clock that is 0.2% slow.
func (s *Simulator) end(n int) recording.Time {
	return s.began.Add(time.Duration(n+1) * 10_020 * time.Microsecond)
}

// Sent appends the reports that have been sent by now. The first says what the device is.
func (s *Simulator) Sent(b []byte, now recording.Time) []byte {
	for ; s.end(4*s.next+3) <= min(now, s.until); s.next++ {
		report := []byte{0xaa, 0x04}
		if s.next == 0 {
			report[1] = 0x03
		}
		for i := range 4 {
			report = binary.LittleEndian.AppendUint32(report, 510_000)
			report = binary.LittleEndian.AppendUint32(report, uint32(math.Round(1e5*s.Amps(s.end(4*s.next+i)))))
			report = append(report, 0x58, 0x02, 0x58, 0x02, 1, 0x2c, 0x01) // D+ and D− are at 0.6 V, and it is 30 °C.
		}
		report = append(report, 0)
		if report = append(report, remainder(report[1:])); s.Spoil != nil {
			report = s.Spoil(s.next, report)
		}
		b = append(b, report...)
	}
	return b
}
