package doctor

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"leadfoot/recording"
	"leadfoot/sampler/meter"
)

const ms = time.Millisecond

// A supply draws restA, and stepA more during pulses.
type supply struct {
	restA, stepA float64
	pulses       []recording.Pulse
}

func (s supply) MeanAmps(from, to recording.Time) float64 {
	amps := s.restA
	for _, p := range s.pulses {
		amps += s.stepA * float64(max(min(to, p.End)-max(from, p.Start), 0)) / float64(to-from)
	}
	return amps
}

// simulatedTrial reads a simulated meter whose lag its spec does not state.
func simulatedTrial(t *testing.T, seed uint64, lag time.Duration, s supply) *meterTest {
	t.Helper()
	const start = recording.Time(time.Second)
	r := rand.New(rand.NewPCG(seed, 0))
	tr := &meterTest{restEnd: start.Add(time.Second)}
	at := tr.restEnd
	next := func() recording.Time {
		at = at.Add(30*ms + time.Duration(r.Int64N(int64(80*ms))))
		return at
	}
	for range 16 {
		s.pulses = append(s.pulses, recording.Pulse{Start: next(), End: next()})
	}
	m, err := meter.Simulate(meter.SimOptions{Seed: seed, Start: start, Volts: 5.1, Lag: lag}, s.MeanAmps)
	if err != nil {
		t.Fatal(err)
	}
	if err := m.Advance(next(), tr); err != nil {
		t.Fatal(err)
	}
	tr.about, tr.pulses = m.Description(), s.pulses
	tr.about.Lag = 0
	return tr
}

var pi4 = supply{restA: 0.6, stepA: 0.6}

func TestLagIsFoundWithinItsInterval(t *testing.T) {
	const seeds = 12
	covered, worst := 0, time.Duration(0)
	for seed := range uint64(seeds) {
		lag := time.Duration(1+seed*seed) * 130 * time.Microsecond
		r := simulatedTrial(t, seed, lag, pi4).response()
		if !r.seen || r.stepW < 3 || r.stepW > 3.12 || r.lagError > 100*time.Microsecond {
			t.Errorf("a step of 3.06 W with a lag of %v gave %+v", lag, r)
		}
		if worst = max(worst, (r.lag - lag).Abs()); (r.lag - lag).Abs() <= r.lagError {
			covered++
		}
	}
	t.Logf("%d of %d intervals cover the lag; the worst error is %v", covered, seeds, worst)
	if covered < seeds-2 {
		t.Error("too few intervals cover the lag")
	}
}

func stick(t *meterTest) {
	for i := range t.samples {
		t.samples[i].Raw = t.samples[0].Raw
	}
}

// The chip of seed 1 converts 777 times a second, so four samples take 5.15 ms.
func TestVerdicts(t *testing.T) {
	for name, tc := range map[string]struct {
		lag    time.Duration
		supply supply
		change func(*meterTest)
		want   []string
		worst  Level
	}{
		"sound": {supply: pi4, want: []string{"777 samples a second; at rest 3.0", "adds 3.0",
			"shortest cycle that it resolves is 5.15 ms"}, worst: OK},
		"lagging": {lag: 3 * ms, supply: pi4,
			want: []string{"wrong instant", "lag=", "resolves is 8.1"}, worst: Warn},
		"lag allowed": {lag: 3 * ms, supply: pi4, change: func(t *meterTest) { t.about.Lag = 3 * ms },
			want: []string{"resolves is 5.15 ms"}, worst: OK},
		"another rail": {supply: supply{restA: 0.6}, want: []string{"did not follow"}, worst: Fail},
		"reversed": {supply: supply{restA: -0.6, stepA: -0.6}, want: []string{"negative current"},
			worst: Fail},
		"reversed, with an offset": {supply: supply{restA: 0.6, stepA: -0.3}, want: []string{"fell by 1.5"},
			worst: Fail},
		"stuck": {supply: pi4, change: stick, want: []string{"did not follow"}, worst: Fail},
		"clipping": {supply: supply{restA: 0.6, stepA: 12}, want: []string{"end of the meter's range"},
			worst: Fail},
		"silent": {supply: pi4, change: func(t *meterTest) { t.samples = nil },
			want: []string{"only 0 readings"}, worst: Fail},
		"on a slow bus": {supply: pi4, change: func(t *meterTest) { t.about.Period /= 2 },
			want: []string{"It should give"}, worst: Warn},
		"totals only": {supply: pi4, change: func(t *meterTest) { t.about.TotalsOnly = true },
			want: []string{"not a single cycle"}, worst: OK},
	} {
		t.Run(name, func(t *testing.T) {
			tr := simulatedTrial(t, 1, tc.lag, tc.supply)
			if tc.change != nil {
				tc.change(tr)
			}
			var all strings.Builder
			worst := OK
			for _, f := range tr.findings() {
				if err := f.Print(&all); err != nil {
					t.Fatal(err)
				}
				if f.Level == Fail || f.Level == Warn && worst == OK {
					worst = f.Level
				}
			}
			text := strings.Join(strings.Fields(all.String()), " ")
			for _, want := range tc.want {
				if !strings.Contains(text, want) || worst != tc.worst {
					t.Errorf("want %s and %q in\n%s", tc.worst, want, &all)
				}
			}
		})
	}
}
