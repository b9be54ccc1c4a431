package rail

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"leadfoot/recording"
)

// One process has long cycles, and another has shorter ones inside them. So the cycles
// start in one order and end in another. Only the pause at the end of each draws extra power.
func TestChainsThatOverlap(t *testing.T) {
	const ms, pause, baseW, pauseW = recording.Time(time.Millisecond), 500_000, 3.0, 2.0
	random := rand.New(rand.NewPCG(1, 1))
	var chains []Chain
	for i := range recording.Time(50) {
		for _, c := range [][2]recording.Time{{20, 90}, {40, 60}} {
			start, end := (100*i+c[0])*ms, (100*i+c[1])*ms+recording.Time(random.Int64N(int64(ms)))
			chains = append(chains, Chain{Cuts: []recording.Time{start, start + pause, end - pause, end}})
		}
	}
	joules := func(from, to recording.Time) float64 {
		sum := baseW * to.Sub(from).Seconds()
		for _, c := range chains {
			sum += pauseW * max(0, min(to, c.Cuts[3]).Sub(max(from, c.Cuts[2]))).Seconds()
		}
		return sum
	}
	s := NewIntegrator(&Trace{Meter: &recording.Meter{}, Step: time.Millisecond, Averaging: time.Millisecond}, 0)
	for _, c := range chains {
		s.Add(c)
	}
	for at := recording.Time(0); at < 5100*ms; at += ms {
		s.Feed([]Cell{{Start: at, End: at + ms, Watts: 1000 * joules(at, at+ms)}})
	}
	s.Settle()
	pools := new(Pools)
	pools.Add(s, func(recording.Time) bool { return true }, 0, 5100*ms)
	pools.Fit(Noise{Spread: 1, white: 1e-12, rough: 1e-12})
	for i, c := range chains {
		for _, from := range []int{0, 2} {
			got, want := s.Between(pools, c, 4*i+from, 4*i+3).Joules, joules(c.Cuts[from], c.Cuts[3])
			if math.Abs(got/want-1) > 1e-3 {
				t.Fatalf("chain %d from cut %d has %g J, want %g J", i, from, got, want)
			}
		}
	}
}
