package mcp3x08

import (
	"time"

	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

// A Simulator is a chip on a [Bus], clock by clock. It knows nothing of bytes, so that a slip in the driver's frames
// shows. Its output is pulled high while the chip does not drive it.
type Simulator struct {
	Clock device.Clock
	// Bits is the resolution, or zero if there is no chip.
	Bits      int
	Reference float64
	// Volts returns an input at an instant.
	Volts func(channel int, at recording.Time) float64
}

// Exchange takes a microsecond for each bit.
func (s *Simulator) Exchange(frames [][3]byte) error {
	for i, frame := range frames {
		// sinceStart counts the clocks from the start bit on.
		sinceStart, command, code := 0, 0, 0
		frames[i] = [3]byte{}
		for clock := range 24 {
			in, out := int(frame[clock/8]>>(7-clock%8)&1), 1
			if s.Bits > 0 && (sinceStart > 0 || in == 1) {
				sinceStart++
			}
			switch {
			case sinceStart <= 5:
				command = command<<1 | in
			case sinceStart == 6 && command&0b1000 != 0: // A pair of inputs reads zero here.
				volts := s.Volts(command&7, s.Clock.Now().Add(time.Duration(clock)*time.Microsecond))
				code = max(0, min(int(volts/s.Reference*float64(int(1)<<s.Bits)), 1<<s.Bits-1))
			case sinceStart <= 7+s.Bits:
				out = code >> (7 + s.Bits - sinceStart) & 1
			default:
				out = 0
			}
			frames[i][clock/8] |= byte(out << (7 - clock%8))
		}
		s.Clock.SleepUntil(s.Clock.Now().Add(24 * time.Microsecond))
	}
	return nil
}

// Close does nothing.
func (s *Simulator) Close() error { return nil }
