package powersensor

import (
	"encoding/binary"
	"time"

	"leadfoot/recording"
)

// A Simulator speaks the firmware's side of the protocol.
type Simulator struct {
	Config [sensors]Sensor
	// DriftPPM is how much faster its clock runs than ours.
	DriftPPM float64
	// Levels returns frame n's levels, which were averaged up to end. It reports
	// false if that frame is dropped.
	Levels func(n int64, end recording.Time) ([sensors]uint16, bool)
	// Forbidden collects the commands that would have harmed a real device.
	Forbidden []byte

	reply []byte
	// record is the number of records that have been sent of the configuration.
	record    int
	streaming bool
	began     recording.Time
	next      int64
}

// NewSimulator returns a device with a 10 A module as pair 1.
func NewSimulator(levels func(n int64, end recording.Time) ([sensors]uint16, bool)) *Simulator {
	s := &Simulator{Levels: levels}
	s.Config[2] = Sensor{Vref: 1.65, Sensitivity: 0.12, InUse: true}
	s.Config[3] = Sensor{Sensitivity: 0.2, InUse: true}
	copy(s.Config[2].Pair[:], "board")
	return s
}

// Streaming reports whether frames are being sent.
func (s *Simulator) Streaming() bool { return s.streaming }

// Received takes bytes from the host.
func (s *Simulator) Received(b []byte, now recording.Time) {
	for _, command := range b {
		switch {
		case s.record == sensors:
			s.reply, s.record = append(s.reply, 'D'), 0
		case s.record > 0 || command == 'R':
			s.reply, _ = binary.Append(s.reply, binary.LittleEndian, s.Config[s.record]) // A Sensor has a fixed size.
			s.record++
		case command == 'S':
			s.streaming, s.began, s.next = true, now, 0
		case command == 'T':
			s.streaming = false
		case command == 'W' || command == 'Y' || command == 'Z':
			s.Forbidden = append(s.Forbidden, command)
		}
	}
}

// Sent appends what the device has sent by now.
func (s *Simulator) Sent(b []byte, now recording.Time) []byte {
	b, s.reply = append(b, s.reply...), s.reply[:0]
	for ; s.streaming; s.next++ {
		micros := 50 * (s.next + 1)
		end := s.began.Add(time.Duration(1e3 * float64(micros) / (1 + s.DriftPPM/1e6)))
		if end > now {
			break
		}
		levels, sent := s.Levels(s.next, end)
		if !sent {
			continue
		}
		b = append(b, 0xf0|byte(micros>>6&0xf), 0x40|byte(micros&0x3f))
		for id, level := range levels {
			b = append(b, 0x80|byte(id<<4)|byte(level>>6&0xf), byte(level&0x3f))
		}
	}
	return b
}
