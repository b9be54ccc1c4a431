package ina

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"periph.io/x/conn/v3/physic"

	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
	"leadfoot/sampler/meter/internal/i2csim"
)

const start = recording.Time(time.Second)

func newBus(part string, speed float64, kHz physic.Frequency, amps func(from, to recording.Time) float64) (*i2csim.Bus,
	*Simulator) {
	chip := &Simulator{Part: part, Speed: speed, Ohms: 0.01, Volts: 5.1, Amps: amps}
	return &i2csim.Bus{Clock: &device.VirtualClock{At: start}, Addr: 0x40, Chip: chip,
		Speed: kHz * physic.KiloHertz}, chip
}

func open(t *testing.T, bus *i2csim.Bus, model Model) device.Device {
	t.Helper()
	d, err := New(bus, bus.Clock, Opts{Model: model, Addr: 0x40, Ohms: 0.01})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func run(d device.Device, bus *i2csim.Bus, span time.Duration) (recording.Samples, error) {
	var got device.Capture
	err := device.Run(d, bus.Clock, bus.Clock.At.Add(span), &got)
	return got.Samples, err
}

func TestReadingsAndWindows(t *testing.T) {
	// A ramp of 10 A a second, from -2.5 A: a window that is 0.1 ms off reads 1 mA off.
	ramp := func(from, to recording.Time) float64 { return 10*((from+to)/2).Sub(start).Seconds() - 2.5 }
	for _, model := range Models {
		for _, kHz := range []physic.Frequency{400, 100, 10} {
			if model.Name == "INA3221" && kHz == 10 {
				continue // Its longest conversion is shorter than the transfers.
			}
			for _, speed := range []float64{0.92, 1, 1.08} {
				bus, chip := newBus(model.Name, speed, kHz, ramp)
				chip.config = 0x4127
				d := open(t, bus, model)
				about := d.Describe()
				samples, err := run(d, bus, 600*time.Millisecond)
				if want := int(600 * time.Millisecond / about.Period); err != nil || len(samples) < want*7/10 {
					t.Fatalf("%s at %d kHz, speed %v: %d samples of %d, %v",
						model.Name, kHz, speed, len(samples), want, err)
				}
				if speed == 1 {
					t.Logf("%s at %d kHz: %.0f samples a second, of %v",
						model.Name, kHz, float64(len(samples))/0.6, samples[0].Window)
				}
				for _, s := range samples {
					want := 5.1 * ramp(s.End.Add(-s.Window), s.End)
					slack := 5.1*(about.Scale.Gain+20*about.TimingError.Seconds()) + 0.001*math.Abs(want)
					if math.Abs(about.Watts(s)-want) > slack || s.Clipped {
						t.Fatalf("%s at %d kHz, speed %v: %+v is %v W, want %v",
							model.Name, kHz, speed, s, about.Watts(s), want)
					}
				}
				if err := d.Close(); err != nil || chip.config != 0x4127 {
					t.Errorf("%s: the settings were left as %#x: %v", model.Name, chip.config, err)
				}
			}
		}
	}
}

func TestEachChannelOfAnINA3221(t *testing.T) {
	for unused := range byte(3) {
		bus, chip := newBus("INA3221", 1, 400, func(_, _ recording.Time) float64 { return 1.2 })
		chip.Unused = unused
		d := open(t, bus, INA3221(int(unused)+1))
		samples, err := run(d, bus, 20*time.Millisecond)
		if about := d.Describe(); err != nil || len(samples) < 10 || math.Abs(about.Watts(samples[9])-6.12) > 0.01 {
			t.Errorf("channel %d: %+v, %v", unused+1, samples, err)
		}
	}
}

func TestFaults(t *testing.T) {
	for _, model := range Models {
		amps := 1.0
		bus, chip := newBus(model.Name, 1, 400, func(_, _ recording.Time) float64 { return amps })
		d := open(t, bus, model)
		wantOneAmp := func(when string) {
			samples, err := run(d, bus, 50*time.Millisecond)
			if err != nil || len(samples) < 10 {
				t.Fatalf("%s %s: %d samples, %v", model.Name, when, len(samples), err)
			}
			for _, s := range samples {
				if got := d.Describe().Scale.At(float64(s.Raw)); math.Abs(got-1) > 0.002 {
					t.Fatalf("%s %s: %v A, want 1", model.Name, when, got)
				}
			}
		}
		bus.Err = syscall.EIO
		if _, err := run(d, bus, time.Second); !errors.Is(err, syscall.EIO) {
			t.Errorf("%s on a dead bus: %v", model.Name, err)
		}
		bus.Err = nil
		wantOneAmp("after a bus error")

		chip.Reset()
		if samples, err := run(d, bus, time.Second); !errors.Is(err, errStalled) || len(samples) > 0 {
			t.Errorf("%s after a reset: %v, %v", model.Name, samples, err)
		}
		wantOneAmp("after a reset")

		amps = 50
		if samples, _ := run(d, bus, 50*time.Millisecond); !samples[len(samples)-1].Clipped {
			t.Errorf("%s does not clip at 50 A", model.Name)
		}
	}
}

func TestResultsThatMayHaveBeenReplacedAreDropped(t *testing.T) {
	var conversions []recording.Time
	bus, _ := newBus("INA226", 1, 400, func(_, to recording.Time) float64 {
		conversions = append(conversions, to)
		return 0.00025 * float64(len(conversions)-1)
	})
	d := open(t, bus, INA226)
	calls := 0
	bus.Delay = func() time.Duration {
		if calls++; calls%37 == 0 {
			return 3 * time.Millisecond
		}
		return 0
	}
	samples, err := run(d, bus, time.Second)
	if err != nil || len(samples) < 100 {
		t.Fatal(len(samples), err)
	}
	for _, s := range samples {
		if off := s.End.Sub(conversions[s.Raw]); off.Abs() > 100*time.Microsecond {
			t.Fatalf("conversion %d is placed %v off", s.Raw, off)
		}
	}
}

func TestOurOwnStallIsNotBlamedOnASlowChip(t *testing.T) {
	bus, _ := newBus("INA226", 0.9, 400, func(_, _ recording.Time) float64 { return 1 })
	d := open(t, bus, INA226)
	r := rand.New(rand.NewPCG(1, 2))
	bus.Delay = func() time.Duration {
		if r.IntN(40) == 0 {
			return 20 * time.Millisecond
		}
		return 0
	}
	if samples, err := run(d, bus, 5*time.Second); err != nil || len(samples) < 100 {
		t.Errorf("%d samples, %v", len(samples), err)
	}
}

type rom struct{}

func (rom) Write(recording.Time, []byte)    {}
func (rom) Read(_ recording.Time, r []byte) { clear(r) }

func TestOpenNamesTheChipThatIsThere(t *testing.T) {
	wantError := func(bus *i2csim.Bus, o Opts, want string) {
		if _, err := New(bus, bus.Clock, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", o.Model.Name, err, want)
		}
	}
	for _, named := range Models {
		for _, actual := range Models {
			if bus, _ := newBus(actual.Name, 1, 400, nil); named.Name != actual.Name {
				wantError(bus, Opts{Model: named, Addr: 0x40}, "name it "+strings.ToLower(actual.Name))
			}
		}
		bus, _ := newBus(named.Name, 1, 400, nil)
		wantError(bus, Opts{Model: named, Addr: 0x41}, "no answer from address 0x41")
		bus.Chip = rom{}
		wantError(bus, Opts{Model: named, Addr: 0x40}, "is not an "+named.Name)
	}
}

func TestPaceFollowsTheBus(t *testing.T) {
	ramp := func(from, to recording.Time) float64 { return ((from + to) / 2).Sub(start).Seconds() }
	for _, model := range Models {
		for _, kHz := range [][2]physic.Frequency{{100, 80}, {100, 62}, {100, 40}, {400, 250}, {400, 160}, {400, 40}} {
			bus, _ := newBus(model.Name, 1, kHz[0], ramp)
			d := open(t, bus, model)
			about := d.Describe()
			bus.Speed = kHz[1] * physic.KiloHertz
			var got device.Capture
			if err := device.Run(d, bus.Clock, bus.Clock.At.Add(time.Second), &got); err != nil {
				t.Fatal(err)
			}
			var covered, longest time.Duration
			for _, s := range got.Samples {
				covered, longest = covered+s.Window, max(longest, s.Window)
				if amps, want := about.Scale.At(float64(s.Raw)), ramp(s.End.Add(-s.Window),
					s.End); math.Abs(amps-want) > max(0.0015, 0.6*about.Scale.Gain) {
					t.Fatalf("%s, %d kHz: %+v is %v A, want %v", model.Name, kHz, s, amps, want)
				}
			}
			bus.Speed = kHz[0] * physic.KiloHertz
			after, err := run(d, bus, holdPace+time.Second)
			if err != nil || covered < 450*time.Millisecond {
				t.Fatalf("%s, %d kHz: %v of a second is covered, %v", model.Name, kHz, covered, err)
			}
			window := after[len(after)-1].Window
			warned := len(got.Warnings) > 0 && strings.Contains(got.Warnings[0].Message, "core_freq")
			if window > about.Period || warned != (longest > window) {
				t.Errorf("%s, %d kHz: windows of %v and then %v, with %v",
					model.Name, kHz, longest, window, got.Warnings)
			}
		}
	}
}

func TestINA228GetsItsRangeBack(t *testing.T) {
	bus, chip := newBus("INA228", 1, 400, nil)
	chip.ranges = 0x0050
	d := open(t, bus, INA228)
	during := chip.ranges
	if err := d.Close(); err != nil || during != 0 || chip.ranges != 0x0050 {
		t.Errorf("register 0 is %#x in use and %#x afterwards: %v", during, chip.ranges, err)
	}
}
