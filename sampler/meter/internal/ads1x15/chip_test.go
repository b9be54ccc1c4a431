package ads1x15

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"periph.io/x/conn/v3/physic"

	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
	"leadfoot/sampler/meter/internal/i2csim"
)

// A bench is a simulated chip whose conversions of A0 can be told apart by their
// codes, so that each sample can be held against the window that it came from.
type bench struct {
	clock device.VirtualClock
	chip  *Simulator
	bus   *i2csim.Bus
	rng   *rand.Rand
	// middles holds the true middle of each conversion, by its code.
	middles map[int64]recording.Time
	count   int64
	still   bool
	// deaf is set when the ready pin is not wired.
	deaf bool
	seen recording.Time
}

func newBench(model Model, speed float64, kHz physic.Frequency) *bench {
	b := &bench{clock: device.VirtualClock{At: 1e9}, rng: rand.New(rand.NewPCG(1, uint64(speed*1000))),
		middles: map[int64]recording.Time{}}
	b.chip = NewSimulator(model, speed, func(in Input, from, to recording.Time) float64 {
		if in != A0 || b.still {
			return 2.55
		}
		step := int64(model.unused) + 1
		b.count++
		code := step * (1 + b.count%(30000/step))
		b.middles[code] = (from + to) / 2
		return float64(code) * VoltsPerCount
	})
	b.bus = &i2csim.Bus{Clock: &b.clock, Addr: 0x48, Chip: b.chip, Speed: kHz * physic.KiloHertz,
		Delay: func() time.Duration { return time.Duration(5000 + b.rng.Int64N(15000)) }}
	return b
}

func (b *bench) Edge(timeout time.Duration) (recording.Time, error) {
	pulse := b.chip.NextPulse(b.clock.At)
	if pulse == 0 || b.deaf {
		b.clock.At = b.clock.At.Add(timeout)
		return 0, nil
	}
	if latest := pulse.Add(-time.Duration(b.chip.period)); latest.Sub(b.seen) > time.Microsecond {
		pulse = latest
	}
	b.seen = pulse
	b.clock.SleepUntil(pulse.Add(20 * time.Microsecond))
	return pulse.Add(8 * time.Microsecond), nil
}

func (b *bench) open(t *testing.T, o Opts) device.Device {
	t.Helper()
	o.Model, o.Addr, o.Input = b.chip.model, 0x48, A0
	d, err := New(b.bus, &b.clock, o)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// An outcome is what a stretch of reading gave. rms and worst are the errors of
// the samples' positions.
type outcome struct {
	device.Capture
	errs       []error
	rms, worst time.Duration
	perSecond  float64
}

// run polls for a time. It fails the test for a sample that repeats a conversion,
// overlaps the last, or is no conversion at all.
func (b *bench) run(t *testing.T, d device.Device, span time.Duration) outcome {
	t.Helper()
	var o outcome
	var squares float64
	var lastMiddle, lastEnd recording.Time
	for until := b.clock.At.Add(span); b.clock.At < until; {
		b.clock.SleepUntil(d.Due())
		before := len(o.Samples)
		if err := d.Poll(&o.Capture); err != nil {
			o.errs = append(o.errs, err)
			b.clock.At = b.clock.At.Add(10 * time.Millisecond)
		}
		if len(o.Samples) == before || b.still {
			continue
		}
		s := o.Samples[before]
		middle, known := b.middles[s.Raw]
		if !known || middle <= lastMiddle || s.End.Add(-s.Window) < lastEnd {
			t.Fatalf("sample %d, %+v, is not a fresh conversion", before, s)
		}
		off := s.End.Add(-s.Window / 2).Sub(middle)
		lastMiddle, lastEnd, o.worst, squares = middle, s.End, max(o.worst, off.Abs()),
			squares+float64(off)*float64(off)
	}
	o.rms = time.Duration(math.Sqrt(squares / float64(max(len(o.Samples), 1))))
	o.perSecond = float64(len(o.Samples)) / span.Seconds()
	return o
}

func TestEveryWayOfReadingStatesItsTiming(t *testing.T) {
	a1 := A0 + 1
	for _, c := range []struct {
		name  string
		model Model
		kHz   physic.Frequency
		pin   bool
		aux   *Input
		// share is the least fraction of the conversions that must be read.
		share float64
	}{
		{"on the timing at 400 kHz", ADS1115, 400, false, nil, 0.998},
		{"on the timing at 100 kHz", ADS1115, 100, false, nil, 0.99},
		{"blind at 40 kHz", ADS1115, 40, false, nil, 0.75},
		{"blind behind a USB bridge", ADS1115, 5, false, nil, 0.17},
		{"ADS1015 at 400 kHz", ADS1015, 400, false, nil, 0.7},
		{"ADS1015 at 100 kHz", ADS1015, 100, false, nil, 0.7},
		{"ready pin", ADS1115, 100, true, nil, 0.998},
		{"ADS1015 with the ready pin", ADS1015, 400, true, nil, 0.998},
		{"two channels at 400 kHz", ADS1115, 400, false, &a1, 0.32},
		{"two channels at 100 kHz", ADS1115, 100, false, &a1, 0.22},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, speed := range []float64{0.9, 0.922, 1, 1.05, 1.1} {
				b := newBench(c.model, speed, c.kHz)
				o := Opts{Second: c.aux}
				if c.pin {
					o.Ready = b
				}
				d := b.open(t, o)
				got, about := b.run(t, d, 5*time.Second), d.Describe()
				if speed == 1 {
					t.Logf("%.0f samples a second, placed within %v; %v stated",
						got.perSecond, got.rms, about.TimingError)
				}
				if got.perSecond < c.share*speed*c.model.rates[7] || got.errs != nil || got.Warnings != nil {
					t.Errorf("speed %v: %.0f samples a second; %v %v", speed, got.perSecond, got.errs, got.Warnings)
				}
				// What is stated is the error over all units; one unit's may be twice that.
				if got.rms > 2*about.TimingError || got.worst > 5*about.TimingError {
					t.Errorf("speed %v: timing error %v, at worst %v, but %v is stated",
						speed, got.rms, got.worst, about.TimingError)
				}
				if rate := 1 / about.Period.Seconds(); math.Abs(rate/got.perSecond-1) > 0.1 {
					t.Errorf("speed %v: %.0f samples a second, but %.0f are stated", speed, got.perSecond, rate)
				}
				if c.aux != nil && got.Samples[0].Aux != 20400 {
					t.Errorf("the second channel reads %d, want 20400", got.Samples[0].Aux)
				}
				if err := d.Close(); err != nil || b.chip.registers[regConfig]&configSingle == 0 {
					t.Errorf("the chip was left running: %v", err)
				}
			}
		})
	}
}

func TestTimingSurvivesABusyHostAndAWanderingOscillator(t *testing.T) {
	b := newBench(ADS1115, 0.95, 400)
	d := b.open(t, Opts{})
	b.bus.Delay = func() time.Duration {
		b.chip.Speed *= 1 + 1e-5*b.rng.NormFloat64()
		if b.rng.IntN(100) == 0 {
			return time.Duration(b.rng.ExpFloat64() * 3e6)
		}
		return time.Duration(5000 + b.rng.ExpFloat64()*20000)
	}
	got := b.run(t, d, 30*time.Second)
	if got.worst > 200*time.Microsecond || got.perSecond < 700 || got.Warnings != nil {
		t.Errorf("%.0f samples a second, at worst %v off; %v", got.perSecond, got.worst, got.Warnings)
	}
}

func TestTimingIsFoundAgainAfterItJumps(t *testing.T) {
	b := newBench(ADS1115, 1, 400)
	d := b.open(t, Opts{})
	b.chip.Speed = 1.004
	if got := b.run(t, d, time.Second); got.worst > 400*time.Microsecond {
		t.Errorf("a sample is %v off", got.worst)
	}
	if got := b.run(t, d, time.Second); got.worst > 60*time.Microsecond || got.perSecond < 860 {
		t.Errorf("afterwards: %.0f samples a second, at worst %v off", got.perSecond, got.worst)
	}
}

func TestLosingTheTimingForGoodIsSaid(t *testing.T) {
	b := newBench(ADS1115, 1, 100)
	d := b.open(t, Opts{})
	b.bus.Speed = 30 * physic.KiloHertz // A Pi's bus slows with its core clock.
	got := b.run(t, d, 5*time.Second)
	if got.perSecond < 400 || len(got.Warnings) == 0 || got.Warnings[0].Code != "meter_timing" {
		t.Errorf("%.0f samples a second, %d warnings", got.perSecond, len(got.Warnings))
	}
}

func TestStillInputIsReadBlind(t *testing.T) {
	b := newBench(ADS1115, 1, 400)
	b.still = true
	d := b.open(t, Opts{})
	got := b.run(t, d, time.Second)
	if e := d.Describe().TimingError; e < 330*time.Microsecond || got.perSecond > 774 || got.Samples[0].Raw != 20400 ||
		got.Losses != nil {
		t.Errorf("%.0f samples a second, timing error %v, first %+v", got.perSecond, e, got.Samples[0])
	}
}

func TestFaultsAreErrorsAndPass(t *testing.T) {
	a1 := A0 + 1
	for name, opts := range map[string]func(*bench) Opts{
		"polled": func(*bench) Opts { return Opts{} },
		"pinned": func(b *bench) Opts { return Opts{Ready: b} },
		"paired": func(*bench) Opts { return Opts{Second: &a1} },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(ADS1115, 1.03, 400)
			d := b.open(t, opts(b))
			b.run(t, d, 100*time.Millisecond)

			b.bus.Err = syscall.EIO
			if got := b.run(t, d, 100*time.Millisecond); len(got.Samples) > 0 || !errors.Is(got.errs[0], syscall.EIO) {
				t.Errorf("on a dead bus: %d samples, %v", len(got.Samples), got.errs)
			}
			b.bus.Err = nil
			if got := b.run(t, d, time.Second); got.perSecond < 250 || got.errs != nil {
				t.Errorf("after it: %.0f samples a second, %v", got.perSecond, got.errs)
			}

			b.chip.Reset() // Its zeros are no conversion, which run would notice.
			if got := b.run(t, d, time.Second); got.perSecond < 250 || !slices.Contains(got.errs, errConfigLost) {
				t.Errorf("after a reset: %.0f samples a second, %v", got.perSecond, got.errs)
			}
		})
	}
}

func TestClipping(t *testing.T) {
	for _, model := range []Model{ADS1115, ADS1015} {
		b := newBench(model, 1, 400)
		d := b.open(t, Opts{})
		b.still, b.chip.Volts = true, func(Input, recording.Time, recording.Time) float64 { return 4.5 }
		if got := b.run(t, d, time.Second).Samples; !got[len(got)-1].Clipped {
			t.Errorf("%s: %+v is not clipped", model.Name, got[len(got)-1])
		}
	}
}

func TestChipLeftOnAnotherInputAtItsSlowest(t *testing.T) {
	b := newBench(ADS1115, 0.9, 400)
	b.chip.Write(b.clock.At, []byte{regConfig, 0x52, 0x03})
	b.run(t, b.open(t, Opts{}), 200*time.Millisecond) // It notices a result from A1.
}

// thermometer is a TMP102, which lives at the same addresses.
type thermometer struct{ config [2]byte }

func (c *thermometer) Write(_ recording.Time, w []byte) {
	if len(w) == 3 {
		c.config = [2]byte{w[1] | 0x60, w[2] & 0xf0}
	}
}
func (c *thermometer) Read(_ recording.Time, r []byte) { copy(r, c.config[:]) }

func TestOpenNamesWhatIsWrong(t *testing.T) {
	stranger := &thermometer{[2]byte{0x60, 0xa0}}
	for want, spoil := range map[string]func(*bench, *Opts){
		"no answer from address 0x49": func(_ *bench, o *Opts) { o.Addr = 0x49 },
		"is not an ADS1115":           func(b *bench, _ *Opts) { b.bus.Chip = stranger },
		"name it ads1015":             func(b *bench, _ *Opts) { b.bus.Chip = newBench(ADS1015, 1, 400).chip },
		"name it ads1115":             func(_ *bench, o *Opts) { o.Model = ADS1015 },
		"does not pulse":              func(b *bench, o *Opts) { o.Ready, b.deaf = b, true },
		"bus is too slow":             func(b *bench, o *Opts) { o.Ready, b.bus.Speed = b, 5*physic.KiloHertz },
	} {
		b, o := newBench(ADS1115, 1, 400), Opts{Model: ADS1115, Addr: 0x48, Input: A0}
		spoil(b, &o)
		if _, err := New(b.bus, &b.clock, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if stranger.config != [2]byte{0x60, 0xa0} {
		t.Errorf("the other chip's settings were left as %x", stranger.config)
	}
}

// drowsy is a clock whose sleeps end late, as an ordinary thread's do.
type drowsy struct{ *bench }

func (c drowsy) Now() recording.Time { return c.clock.At }
func (c drowsy) SleepUntil(t recording.Time) {
	if t > c.clock.At {
		c.clock.At = t.Add(time.Duration(60e3 + 60e3*c.rng.ExpFloat64()))
	}
}

func TestTimingIsFoundDespiteLateWakeUps(t *testing.T) {
	for _, kHz := range []physic.Frequency{400, 100} {
		found, samples := 0, 0
		for i := range 100 {
			b := newBench(ADS1115, 0.9+0.002*float64(i), kHz)
			d, err := New(b.bus, drowsy{b}, Opts{Model: ADS1115, Addr: 0x48, Input: A0})
			var got device.Capture
			if err != nil || device.Run(d, drowsy{b}, b.clock.At.Add(time.Second), &got) != nil {
				t.Fatal(err)
			}
			stated := d.Describe().TimingError
			if samples += len(got.Samples); stated < 100*time.Microsecond {
				found++
			}
			for _, s := range got.Samples {
				if off := s.End.Add(-s.Window / 2).Sub(b.middles[s.Raw]); off.Abs() > 8*stated {
					t.Fatalf("%d kHz, unit %d: a sample is %v off, and %v is stated", kHz, i, off, stated)
				}
			}
		}
		if t.Logf("%d kHz: found in %d of 100, %d samples a second", kHz, found, samples/100); found < 95 ||
			samples < 80000 {
			t.Fail()
		}
	}
}

func TestEveryWaySurvivesASlowerBus(t *testing.T) {
	a1 := A0 + 1
	for _, model := range []Model{ADS1115, ADS1015} {
		for _, way := range []string{"polled", "pinned", "paired"} {
			for _, kHz := range [][2]physic.Frequency{{100, 62}, {100, 40}, {400, 250}, {400, 160}} {
				b := newBench(model, 1, kHz[0])
				d := b.open(t, map[string]Opts{"pinned": {Ready: b}, "paired": {Second: &a1}}[way])
				before := b.run(t, d, time.Second)
				b.bus.Speed = kHz[1] * physic.KiloHertz
				got := b.run(t, d, 2*time.Second)
				t.Logf("%s %s, %d kHz: %.0f, then %.0f samples a second, within %v",
					model.Name, way, kHz, before.perSecond, got.perSecond, got.worst)
				warned := len(got.Warnings) > 0 && strings.Contains(got.Warnings[0].Message, "core_freq")
				// At 100 kHz a read of the ADS1015 only just fits between its pulses.
				hopeless := model == ADS1015 && way == "pinned" && kHz[0] == 100
				if got.errs != nil || got.worst > model.period() || got.perSecond < before.perSecond/4 && !hopeless ||
					got.perSecond < before.perSecond*2/3 && !warned {
					t.Errorf("%s %s, %d kHz: errors %v, warned %v", model.Name, way, kHz, got.errs, warned)
				}
			}
		}
	}
}
