package selftest

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/harness/internal/equipment/doctor"
	"leadfoot/recording"
	"leadfoot/sampler/meter"
)

const ms = time.Millisecond

// knownLoad returns a run without readings, laid out as the program lays it out.
func knownLoad(seed uint64) *observation {
	random, at := rand.New(rand.NewPCG(seed, 0)), recording.Time(2*time.Second)
	span := func(after, length time.Duration) recording.Pulse {
		at = at.Add(after + length)
		return recording.Pulse{Start: at.Add(-length), End: at}
	}
	short := func() time.Duration { return 30*ms + time.Duration(random.Int64N(int64(80*ms))) }
	o := &observation{rests: []recording.Idle{recording.Idle(span(0, restTime))}, report: &analysis.Report{}}
	o.report.Origin.Window.Start = at
	for range 16 {
		o.log.Pulses = append(o.log.Pulses, span(short(), short()))
	}
	o.log.Steady = span(110*ms, steadyTime)
	o.report.Origin.Window.End = span(0, pause).End
	o.rests = append(o.rests, recording.Idle(span(0, restTime)))
	return o
}

// A sensor reads a board that draws 0.6 A, and as much again under load.
type sensor struct {
	gain, offsetA float64
	lag, lagSet   time.Duration
	deaf          bool
}

// read has the real ADS1115 driver read a simulated, noisy chip.
func (s sensor) read(t *testing.T, o *observation, seed uint64) *readings {
	t.Helper()
	pulses := append(slices.Clone(o.log.Pulses), o.log.Steady)
	amps := func(from, to recording.Time) float64 {
		sum := 0.6
		for _, p := range pulses {
			if !s.deaf {
				sum += 0.6 * float64(max(min(to, p.End.Add(s.lag))-max(from, p.Start.Add(s.lag)), 0)) / float64(to-from)
			}
		}
		return s.gain*sum + s.offsetA
	}
	m, err := meter.Simulate(meter.SimOptions{Seed: seed, Start: recording.Time(time.Second), Volts: 5.1}, amps)
	if err != nil {
		t.Fatal(err)
	}
	r := &readings{about: m.Description()}
	if err := m.Advance(o.rests[1].End, r); err != nil {
		t.Fatal(err)
	}
	r.about.Lag = s.lagSet
	return r
}

func faults(checks []check) (codes []string) {
	for _, c := range checks {
		if isFault(c) {
			codes = append(codes, c.Topic+" "+c.code)
		}
	}
	return codes
}

func TestEachFaultOfAMeterIsNamed(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	sound := sensor{gain: 1}
	for name, c := range map[string]struct {
		first, second sensor
		energyOff     float64
		want          string
	}{
		"sound":                    {first: sound, second: sound},
		"reversed":                 {first: sensor{gain: -1}, want: "meter sensor_reversed"},
		"reversed, with an offset": {first: sensor{gain: -1, offsetA: 2}, want: "meter sensor_reversed"},
		"second reversed":          {first: sound, second: sensor{gain: -1}, want: "meter 2 sensor_reversed"},
		"on another supply":        {first: sensor{gain: 1, deaf: true}, want: "meter load_not_seen"},
		"a 20 A part as 5 A": {first: sensor{gain: 100. / 185}, second: sound,
			want: "sensitivity wrong_sensitivity"},
		"a fifth too high": {first: sensor{gain: 1.2}, second: sound, want: "sensitivity wrong_sensitivity"},
		"wrong zero": {first: sensor{gain: 1, offsetA: 0.6}, second: sound,
			want: "sensitivity wrong_zero"},
		"a little late":           {first: sensor{gain: 1, lag: 4 * ms}, want: "lag meter_late"},
		"very late":               {first: sensor{gain: 1, lag: 400 * ms}, want: "lag meter_late"},
		"late, and known to be":   {first: sensor{gain: 1, lag: 60 * ms, lagSet: 60 * ms}, second: sound},
		"wrongly said to be late": {first: sensor{gain: 1, lagSet: 20 * ms}, want: "lag lag_too_long"},
		"a wrong report":          {first: sound, energyOff: 0.1, want: "energy energy_differs"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(2) {
				e := &evidence{loaded: knownLoad(seed)}
				o, r := e.loaded, e.loaded.report
				if o.meter = c.first.read(t, o, seed); c.second.gain != 0 {
					e.second = c.second.read(t, o, seed+100)
				}
				r.DurationS = r.Origin.Window.Seconds(r.Origin.Window.End)
				ampSeconds := 0.6 * r.DurationS
				for _, p := range append(o.log.Pulses, o.log.Steady) {
					ampSeconds += 0.6 * p.End.Sub(p.Start).Seconds()
				}
				r.GapS = new(0.0)
				r.EnergyJ = new(5.1 * (c.first.gain*ampSeconds + c.first.offsetA*r.DurationS) * (1 + c.energyOff))
				checks := e.checkPower()
				if got := strings.Join(faults(checks), ", "); got != c.want {
					t.Fatalf("seed %d: got %q, want %q: %+v", seed, got, c.want, checks)
				}
				for _, k := range checks {
					if lag, ok := k.figures["lag_s"]; ok && (time.Duration(lag*1e9)-c.first.lag).Abs() > ms/2 {
						t.Errorf("seed %d: the lag is %v s, want %v", seed, lag, c.first.lag)
					}
				}
			}
		})
	}
}

func TestSlowMeterIsCheckedWithoutItsLag(t *testing.T) {
	o := knownLoad(1)
	o.meter = &readings{about: recording.Meter{ReadsPower: true, Scale: recording.Line{Gain: 1}, Period: 250 * ms}}
	for at := o.rests[0].Start; at < o.rests[1].End; at = at.Add(250 * ms) {
		s := recording.Sample{End: at, Window: 20 * ms, Raw: 3}
		if at > o.log.Steady.Start && at < o.log.Steady.End {
			s.Raw = 7
		}
		o.meter.samples = append(o.meter.samples, s)
	}
	r := o.response(o.meter)
	if got, lag := r.check("meter"), r.checkLag(); got[0].Level != doctor.OK || r.stepW() != 4 ||
		lag.code != codeNotChecked {
		t.Errorf("%+v, %+v", got, lag)
	}
}

func TestFirmwareIsAskedOnlyAboutTheCappedTime(t *testing.T) {
	before := recording.Health{KernelKHz: 1_800_000, MeasuredKHz: 1_800_400}
	for measuredKHz, want := range map[int]string{0: "", 600_117: codePassed, 1_800_400: capIgnored} {
		o := observation{health: []recording.Health{before, {KernelKHz: 600_000, MeasuredKHz: measuredKHz}}}
		var got string
		for _, c := range o.checkFirmware(600_000) {
			got += c.code
		}
		if got != want {
			t.Errorf("%d kHz: got %q, want %q", measuredKHz, got, want)
		}
	}
}
