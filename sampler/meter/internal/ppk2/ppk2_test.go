package ppk2

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

type bench struct {
	clock device.VirtualClock
	port  device.VirtualPort
	sim   Simulator
	amps  func(recording.Time) float64
	drop  func(n int64) bool
	spoil func([]byte) []byte
	// stalled holds the link up.
	stalled bool
}

func newBench(amps func(recording.Time) float64) *bench {
	b := &bench{clock: device.VirtualClock{At: 1e9}, amps: amps}
	b.sim = Simulator{DriftPPM: 80, Amps: func(n int64, end recording.Time) (float64, bool) {
		return b.amps(end), b.drop == nil || !b.drop(n)
	}}
	rng := rand.New(rand.NewPCG(1, 2))
	b.port = device.VirtualPort{Clock: &b.clock, Received: b.sim.Received,
		Sent: func(text []byte, now recording.Time) []byte {
			if b.stalled {
				return text
			}
			fresh := b.sim.Sent(nil, now.Add(-time.Duration(rng.Int64N(1e6))))
			if b.spoil != nil {
				fresh = b.spoil(fresh)
			}
			return append(text, fresh...)
		}}
	return b
}

func (b *bench) dial() (device.Port, error) { return &b.port, b.port.Err }

func (b *bench) open(t *testing.T, o Opts) device.Device {
	t.Helper()
	d, err := New(b.dial, &b.clock, o)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func (b *bench) run(t *testing.T, d device.Device, span time.Duration) (got device.Capture) {
	t.Helper()
	if err := device.Run(d, &b.clock, b.clock.At.Add(span), &got); err != nil {
		t.Fatal(err)
	}
	return got
}

// sawtooth rises by 8 mA in a millisecond, so a reading shows when it was taken.
func sawtooth(at recording.Time) float64 { return 0.1 + 0.8*float64(at%1e8)/1e8 }

// missing checks that each sample is where it was taken, and returns the time that none covers.
func missing(t *testing.T, samples recording.Samples, within time.Duration) (uncovered time.Duration) {
	t.Helper()
	for i, s := range samples {
		middle := s.End.Add(-s.Window / 2)
		off := time.Duration((float64(s.Raw)/1e6 - sawtooth(middle)) / 0.8 * 1e8)
		if phase := middle % 1e8; phase > 3e6 && phase < 97e6 && off.Abs() > within || s.Clipped {
			t.Fatalf("%+v is %v off", s, off)
		}
		if i > 0 {
			uncovered += s.End.Add(-s.Window).Sub(samples[i-1].End)
		}
	}
	return uncovered
}

func TestStream(t *testing.T) {
	b := newBench(sawtooth)
	b.sim.Received([]byte{0x11, 2, 0x0d, 0x0c, 0xe4, 0x06}, b.clock.At-1e8) // As a killed reader leaves it.
	d := b.open(t, Opts{Volts: 5})
	if s := b.sim; !s.Powered || s.Mode != 1 || s.Millivolts != 5000 {
		t.Errorf("powered %v in mode %d at %d mV", s.Powered, s.Mode, s.Millivolts)
	}
	got := b.run(t, d, 3*time.Second)
	if lost := missing(t, got.Samples, 400*time.Microsecond); lost != 0 || len(got.Samples) < 59_800 ||
		got.Losses != nil {
		t.Errorf("%d samples, %v missing, %v", len(got.Samples), lost, got.Losses)
	}
	// A link that stalls and catches up has lost nothing.
	b.stalled = true
	b.run(t, d, 600*time.Millisecond)
	b.stalled = false
	after := b.run(t, d, time.Second)
	if lost := missing(t, append(got.Samples, after.Samples...), 400*time.Microsecond); lost != 0 ||
		after.Losses != nil {
		t.Errorf("after a stall %v is missing: %v", lost, after.Losses)
	}
	if err := d.Close(); err != nil || b.sim.Streaming || b.sim.Forbidden != nil {
		t.Errorf("closing: %v, streaming %v, sent % x", err, b.sim.Streaming, b.sim.Forbidden)
	}
}

func TestEveryRangeAndTheLimit(t *testing.T) {
	amps := 0.0
	b := newBench(func(recording.Time) float64 { return amps })
	d := b.open(t, Opts{Volts: 3.3, Source: true})
	if b.sim.Mode != 2 || b.sim.Millivolts != 3300 {
		t.Errorf("mode %d at %d mV", b.sim.Mode, b.sim.Millivolts)
	}
	for _, amps = range []float64{40e-6, 300e-6, 3e-3, 0.03, 0.4, 0.99, 1.2} {
		got := b.run(t, d, 50*time.Millisecond)
		// The readings just after a change of range are three times too high.
		for _, s := range got.Samples {
			if float64(s.Raw)/1e6 > 1.01*amps+1e-6 {
				t.Fatalf("at %v A: %+v", amps, s)
			}
		}
		last := got.Samples[len(got.Samples)-1]
		warned := len(got.Warnings) > 0 && got.Warnings[0].Code == string(warning.MeterClipped)
		if math.Abs(float64(last.Raw)/1e6-amps) > 0.002*amps+1e-6 || last.Clipped != (amps > 1) ||
			warned != (amps > 1) {
			t.Errorf("at %v A: %+v, warned %v", amps, last, warned)
		}
	}
}

func TestLostReadingsLeaveAGap(t *testing.T) {
	// The counter does not show a multiple of 64.
	for _, count := range []int64{1, 63, 640, 5000} {
		b := newBench(sawtooth)
		b.drop = func(n int64) bool { return n >= 270_000 && n < 270_000+count }
		got := b.run(t, b.open(t, Opts{Volts: 5}), 1500*time.Millisecond)
		lost, least := missing(t, got.Samples, 500*time.Microsecond), time.Duration(count)*readingTime
		if len(got.Losses) != 1 || lost < least*9/10 || lost > least+time.Second/2 ||
			count < 64 && lost > time.Millisecond {
			t.Errorf("%d dropped: %v missing, %v", count, lost, got.Losses)
		}
	}
}

func TestLostBytesAreRealigned(t *testing.T) {
	b := newBench(sawtooth)
	d, reads := b.open(t, Opts{Volts: 5}), 0
	b.spoil = func(fresh []byte) []byte {
		if reads++; reads%20 == 0 && len(fresh) > 200 {
			return slices.Delete(fresh, 100, 101+reads/20%7)
		}
		return fresh
	}
	got := b.run(t, d, 2*time.Second)
	if lost := missing(t, got.Samples, 500*time.Microsecond); len(got.Losses) < 10 || lost > 5*time.Millisecond {
		t.Errorf("%v missing in %d losses", lost, len(got.Losses))
	}
}

func TestAnotherDeviceIsNotSwitchedOn(t *testing.T) {
	b := newBench(sawtooth)
	b.stalled = true
	if _, err := New(b.dial, &b.clock, Opts{Volts: 5}); !errors.Is(err, ErrNoAnswer) || b.sim.Powered {
		t.Errorf("%v, powered %v", err, b.sim.Powered)
	}
}

func TestBlankAndBrokenCalibrations(t *testing.T) {
	var sim Simulator
	sim.Received([]byte{0x19}, 0)
	text := string(sim.Sent(nil, 0))
	var blank strings.Builder
	for line := range strings.Lines(text) {
		key, _, _ := strings.Cut(line, ":")
		blank.WriteString(key + ": -nan\r\n")
	}
	// 400 counts are 17.578 mV, or 0.40879 A through 0.043 Ω, and both gains are 1.
	curves, err := parseCalibration(blank.String(), 5)
	if got := curves[4].amps(400); err != nil || math.Abs(got-0.40879*1.40879) > 1e-4 {
		t.Errorf("%v A, %v", got, err)
	}
	if _, err := parseCalibration(strings.Replace(text, "GI3", "", 1), 5); err == nil {
		t.Error("a calibration without GI3 was accepted")
	}
}
