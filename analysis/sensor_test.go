package analysis_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"leadfoot/analysis/internal/synthetic"
	"leadfoot/recording"
)

// The importer's tests cover recordings without idle time and CPU use. These have both.
func TestIntervalsOfARunHoldWithSlowNoise(t *testing.T) {
	run := synthetic.Usual()
	run.Cycles, run.Mark, run.NoiseW = 300, 30*time.Millisecond, 0.03
	kept := func(d time.Duration) float64 { return math.Exp(-float64(run.Period) / float64(d)) }
	random := rand.New(rand.NewPCG(1, 2))
	filtered, wander := 1000*synthetic.IdleW, 0.0
	for name, sensor := range map[string]func(milliwatts float64) float64{
		"smear": func(milliwatts float64) float64 {
			filtered = milliwatts + kept(4*time.Millisecond)*(filtered-milliwatts)
			return filtered
		},
		"wander": func(milliwatts float64) float64 {
			k := kept(100 * time.Millisecond)
			wander = k*wander + 20*math.Sqrt(1-k*k)*random.NormFloat64()
			return milliwatts + wander
		},
	} {
		run.Edit = editing(func(samples recording.Samples) recording.Event {
			for i := range samples {
				samples[i].Raw = int64(math.Round(sensor(float64(samples[i].Raw))))
			}
			return samples
		})
		r := analyze(t, run)
		var covered float64
		for _, c := range r.Cycles {
			if c.EnergyCIJ[0] <= run.CycleJ() && run.CycleJ() <= c.EnergyCIJ[1] {
				covered++
			}
		}
		near(t, name+": coverage", new(covered/float64(run.Cycles)), 0.96, 0.04)
		near(t, name+": sum of cycles", r.DuringGC.EnergyJ, float64(run.Cycles)*run.CycleJ(), 0.003)
	}
}
