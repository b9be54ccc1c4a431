package meter

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"periph.io/x/conn/v3/physic"

	"leadfoot/internal/calibration/hall"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/ads1x15"
	"leadfoot/sampler/meter/internal/device"
	"leadfoot/sampler/meter/internal/i2csim"
)

// SimOptions describes a simulated meter. Only Start and Volts are required.
type SimOptions struct {
	// Seed draws the noise, and this unit's offset, gain and oscillator.
	Seed uint64
	// Start is when readings begin. The load is not asked about earlier times.
	Start recording.Time
	// Volts and Rail describe what the meter feeds.
	Volts float64
	Rail  string
	// NoiseW is the standard deviation of a sample. Zero means the data sheet's
	// 19 mA, which is 0.1 W at 5.1 V.
	NoiseW float64
	// Lag delays the load on its way to the sensor. Zero means 100 µs, and a
	// negative value none.
	Lag time.Duration
	// Uncalibrated reads the sensor through the data sheet's curve. Otherwise
	// its calibration is exact, and what error remains is noise and timing.
	Uncalibrated bool
}

// Simulated is an ACS714 and an ADS1115 on a 400 kHz bus in virtual time, read
// by the driver that reads real ones. It is for one goroutine.
type Simulated struct {
	clock  device.VirtualClock
	device device.Device
	feed   feed
	begun  bool
}

const (
	// simWarmUp is ample time for the driver to open the chip before Start.
	simWarmUp = 200 * time.Millisecond
	// simPollTime is the longest that one poll of the simulated chip takes.
	simPollTime = 500 * time.Microsecond
)

// Simulate returns a meter that is ready to read a load from o.Start. The load
// returns the mean current in amperes between two instants, and successive
// calls of it move forward in time.
func Simulate(o SimOptions, load func(from, to recording.Time) float64) (*Simulated, error) {
	if o.Start <= 0 || !(o.Volts > 0) || !(o.NoiseW >= 0) {
		return nil, errors.New("a simulated meter needs a start after zero, " +
			"a positive voltage and noise that is not negative")
	}
	part, err := hall.Lookup("acs714")
	if err != nil {
		return nil, err
	}
	rng := rand.New(rand.NewPCG(o.Seed, 0x1115))
	within := func(bound float64) float64 { return bound * (2*rng.Float64() - 1) }
	slope := part.VoltsPerAmp * (1 + within(hall.GainError))
	zero := part.Volts(0, hall.NominalSupply) + within(hall.OffsetErrorVolts)
	noiseW := cmp.Or(o.NoiseW, 0.019*o.Volts)
	lag := max(cmp.Or(o.Lag, 100*time.Microsecond), 0)

	m := &Simulated{clock: device.VirtualClock{At: o.Start.Add(-simWarmUp)}}
	output := func(_ ads1x15.Input, from, to recording.Time) float64 {
		amps := rng.NormFloat64() * noiseW / o.Volts
		if from, to = max(from.Add(-lag), o.Start), to.Add(-lag); to > from {
			amps += load(from, to)
		}
		return zero + slope*amps
	}
	chip := ads1x15.NewSimulator(ads1x15.ADS1115, 1+within(0.1), output)
	delay := func() time.Duration { return 10*time.Microsecond + time.Duration(rng.Int64N(15_000)) }
	bus := &i2csim.Bus{Clock: &m.clock, Addr: 0x48, Chip: chip, Speed: 400 * physic.KiloHertz, Delay: delay}
	opts := ads1x15.Opts{Model: ads1x15.ADS1115, Addr: bus.Addr, Input: ads1x15.A0}
	if m.device, err = ads1x15.New(bus, &m.clock, opts); err == nil {
		err = device.Run(m.device, &m.clock, o.Start.Add(-simPollTime), &device.Capture{})
	}
	if err != nil {
		return nil, fmt.Errorf("opening the simulated meter: %w", err)
	}

	about, sensor := m.device.Describe(), &hallSensor{Sensor: part, supply: hall.NominalSupply}
	about.Spec = fmt.Sprintf("ads1115:sensor=acs714,volts=%g", o.Volts)
	about.Rail, about.Volts, about.Lag = cmp.Or(o.Rail, defaultRail), o.Volts, lag
	if sensor.attach(&about); !o.Uncalibrated {
		about.Scale = recording.Line{Gain: ads1x15.VoltsPerCount / slope, Offset: -zero / slope}
		about.Calibrated, about.NoiseW, about.GainError, about.OffsetErrorW = true, noiseW, 0, 0
	}
	m.feed = feed{about: about, sensor: sensor, from: o.Start.Add(lag)}
	return m, nil
}

// Description says how to read the samples.
func (m *Simulated) Description() recording.Meter { return m.feed.about }

// Advance runs the meter up to until, and writes what it read to sink. The load
// is asked about nothing after until, and nothing more than 5 ms and the lag
// before the previous call's until. The last 3 ms may not have been read yet.
func (m *Simulated) Advance(until recording.Time, sink recording.Sink) error {
	m.feed.sink = sink
	if !m.begun {
		m.begun = true
		m.feed.begin()
	}
	for last := until.Add(-simPollTime); max(m.device.Due(), m.clock.At) <= last; {
		step := min(last, max(m.device.Due(), m.clock.At).Add(flushEvery))
		if err := device.Run(m.device, &m.clock, step, &m.feed); err != nil {
			return fmt.Errorf("reading the simulated meter: %w", err)
		}
		m.feed.flush()
	}
	return nil
}
