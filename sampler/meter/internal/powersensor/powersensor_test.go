package powersensor

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

// A bench is a simulated device whose pair 1 spells each frame's number.
type bench struct {
	clock device.VirtualClock
	port  device.VirtualPort
	sim   *Simulator
	drop  func(n int64) bool
	// spoil may change each stretch of the stream.
	spoil func([]byte) []byte
	ends  map[int64]recording.Time
}

func newBench() *bench {
	b := &bench{clock: device.VirtualClock{At: 1e9}, ends: map[int64]recording.Time{}}
	b.sim = NewSimulator(func(n int64, end recording.Time) ([sensors]uint16, bool) {
		b.ends[n] = end
		return [sensors]uint16{2: uint16(n%1000 + 1), 3: uint16(n / 1000), 7: topLevel}, b.drop == nil || !b.drop(n)
	})
	b.sim.DriftPPM = 100
	rng := rand.New(rand.NewPCG(4, 5))
	b.port = device.VirtualPort{Clock: &b.clock, Received: b.sim.Received,
		Sent: func(text []byte, now recording.Time) []byte {
			fresh := b.sim.Sent(nil, now.Add(-time.Duration(rng.Int64N(1e6))))
			if b.spoil != nil {
				fresh = b.spoil(fresh)
			}
			return append(text, fresh...)
		}}
	return b
}

func (b *bench) open(pair int) (device.Device, error) {
	return New(func() (device.Port, error) { return &b.port, b.port.Err }, &b.clock, pair)
}

func (b *bench) mustOpen(tb testing.TB) device.Device {
	tb.Helper()
	d, err := b.open(AnyPair)
	if err != nil {
		tb.Fatal(err)
	}
	return d
}

func number(s recording.Sample) int64 { return s.Aux*1000 + s.Raw - 1 }

// run reads for a time, and checks that every sample is where its frame was taken.
func (b *bench) run(t *testing.T, d device.Device, span time.Duration) (got device.Capture, missing int64) {
	t.Helper()
	if err := device.Run(d, &b.clock, b.clock.At.Add(span), &got); err != nil || len(got.Samples) == 0 {
		t.Fatal(err, len(got.Samples))
	}
	for i, s := range got.Samples {
		if off := s.End.Sub(b.ends[number(s)]); off.Abs() > 300*time.Microsecond ||
			i > 0 && s.End.Add(-s.Window) < got.Samples[i-1].End {
			t.Fatalf("frame %d, %+v, is %v off", number(s), s, off)
		}
	}
	return got, number(got.Samples[len(got.Samples)-1]) - number(got.Samples[0]) + 1 - int64(len(got.Samples))
}

func TestStream(t *testing.T) {
	b := newBench()
	b.sim.Received([]byte{commandStream}, b.clock.At-1e8) // As a killed reader leaves it.
	d := b.mustOpen(t)
	got, missing := b.run(t, d, 8*time.Second)
	if drift := d.(device.Clocked).Clock().DriftPPM; missing != 0 || got.Losses != nil || got.Warnings != nil ||
		math.Abs(drift-100) > 20 {
		t.Errorf("%d missing, %v, %v ppm", missing, got.Warnings, drift)
	}
	about := d.Describe()
	// Level 558 is 1.8 V, or 1.25 A; level 310 is 1 V, or 5 V on the rail.
	if w := about.Watts(recording.Sample{Raw: 558, Aux: 310}); math.Abs(w-6.25) > 1e-4 ||
		about.Period != 50*time.Microsecond {
		t.Errorf("%v W every %v", w, about.Period)
	}
	if err := d.Close(); err != nil || b.sim.Streaming() || b.sim.Forbidden != nil {
		t.Errorf("closing: %v, streaming %v, sent %q", err, b.sim.Streaming(), b.sim.Forbidden)
	}
}

func TestDroppedFramesLeaveAGapOfTheirOwnLength(t *testing.T) {
	for _, count := range []int64{1, 2, 19, 20, 21, 100, 1000, 5000} {
		b := newBench()
		b.drop = func(n int64) bool { return n >= 30000 && n < 30000+count }
		if got, missing := b.run(t, b.mustOpen(t), 1500*time.Millisecond); missing != count || len(got.Losses) != 1 {
			t.Errorf("%d dropped: %d missing, %v", count, missing, got.Losses)
		}
	}
}

func TestFrequentDrops(t *testing.T) {
	b := newBench()
	b.drop = func(n int64) bool { return n%97 == 0 }
	if got, missing := b.run(t, b.mustOpen(t), time.Second); missing > 210 || len(got.Samples) < 19000 {
		t.Errorf("%d samples, %d missing", len(got.Samples), missing)
	}
}

// 512 frames take exactly 25 wraps, so the stamps do not show their loss.
func TestDropThatTheStampsHideIsFoundAndSaid(t *testing.T) {
	b := newBench()
	b.drop = func(n int64) bool { return n >= 60000 && n < 60512 }
	d := b.mustOpen(t)
	var got device.Capture
	if err := device.Run(d, &b.clock, b.clock.At.Add(4*time.Second), &got); err != nil || len(got.Warnings) == 0 ||
		got.Warnings[0].Code != "meter_timing" {
		t.Fatal(err, got.Warnings)
	}
	b.run(t, d, time.Second)
}

func TestLostByteCostsOneFrame(t *testing.T) {
	b := newBench()
	d := b.mustOpen(t)
	b.run(t, d, 100*time.Millisecond)
	b.spoil = func(text []byte) []byte {
		b.spoil = nil
		return append(text[:100], text[101:]...)
	}
	if got, missing := b.run(t, d, time.Second); missing != 1 || got.Warnings[0].Code != "meter_noise" {
		t.Errorf("%d missing, %v", missing, got.Warnings)
	}
}

func TestUnpluggedAndBack(t *testing.T) {
	b := newBench()
	d := b.mustOpen(t)
	b.port.Err = errors.New("unplugged")
	if err := d.Poll(&device.Capture{}); !errors.Is(err, b.port.Err) {
		t.Fatal(err)
	}
	b.port.Err = nil
	b.run(t, d, 2*time.Second)
}

func TestOpenNamesWhatIsWrong(t *testing.T) {
	oldRecord := func(sent []byte) []byte { return sent[:min(len(sent), 25)] }
	for want, spoil := range map[string]func(*bench){
		"does not answer as":    func(b *bench) { b.port.Received = nil },
		"as a PowerSensor3":     func(b *bench) { b.spoil = func([]byte) []byte { return []byte("1,5,1\n") } },
		"firmware is 1.3.0":     func(b *bench) { b.spoil = oldRecord },
		"none of its sensor":    func(b *bench) { b.sim.Config[2].InUse = false },
		`pair=1 ("board")`:      func(b *bench) { b.sim.Config[0].InUse, b.sim.Config[1].InUse = true, true },
		"no usable calibration": func(b *bench) { b.sim.Config[2].Sensitivity = float32(math.NaN()) },
		"no steady stream":      func(b *bench) { b.drop = func(int64) bool { return true } },
	} {
		b := newBench()
		spoil(b)
		if _, err := b.open(AnyPair); err == nil || !strings.Contains(err.Error(), want) || b.sim.Forbidden != nil {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

type counter struct {
	device.Capture
	n int
}

func (c *counter) Sample(recording.Sample) { c.n++ }

func TestPollDoesNotAllocate(t *testing.T) {
	b := newBench()
	d := b.mustOpen(t)
	b.sim.Levels = func(int64, recording.Time) ([sensors]uint16, bool) { return [sensors]uint16{}, true }
	b.port.Sent = b.sim.Sent
	var out counter
	if n := testing.AllocsPerRun(500, func() {
		b.clock.SleepUntil(d.Due())
		if err := d.Poll(&out); err != nil {
			t.Fatal(err)
		}
	}); n != 0 || out.n < 500*150 {
		t.Errorf("%v allocations in each poll, %d samples", n, out.n)
	}
}

// FuzzFrames feeds bytes to a stream whose clock is matched.
func FuzzFrames(f *testing.F) {
	sim := NewSimulator(func(n int64, _ recording.Time) ([sensors]uint16, bool) {
		return [sensors]uint16{2: 500}, n != 3
	})
	sim.Received([]byte{commandStream}, 0)
	f.Add(sim.Sent(nil, 400_000), uint8(20))
	f.Add([]byte("\xff\x3f\xff\x3f"), uint8(1))
	f.Fuzz(func(t *testing.T, text []byte, size uint8) {
		m := &meter{pair: 1, stream: stream{period: 50 * time.Microsecond, elapsed: time.Second}}
		for at := time.Duration(0); at <= time.Second; at += time.Second / 4 {
			m.stream.timeline.Observe(at, recording.Time(at+1))
		}
		var got device.Capture
		frames, now := len(text)/frameSize, recording.Time(time.Second)
		for len(text) > 0 {
			n := copy(m.buffer[m.held:], text[:min(len(text), int(size)+1)])
			m.held, text, now = copy(m.buffer[:], m.decode(m.buffer[:m.held+n], &got)), text[n:],
				now.Add(time.Millisecond)
			m.stream.arrived(now, &got)
		}
		for i, s := range got.Samples {
			if i >= frames || s.Window <= 0 || s.Raw > topLevel || i > 0 && s.End <= got.Samples[i-1].End {
				t.Fatalf("sample %d of %d frames: %+v", i, frames, s)
			}
		}
	})
}
