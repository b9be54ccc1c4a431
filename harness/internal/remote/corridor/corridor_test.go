package corridor

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"leadfoot/recording"
)

// A path delays each message by a floor and an exponential jitter, and one in a hundred by up to 100 ms more.
type path struct{ floor, jitter time.Duration }

func (p path) delay(r *rand.Rand) time.Duration {
	d := p.floor + time.Duration(r.ExpFloat64()*float64(p.jitter))
	if r.IntN(100) == 0 {
		d += time.Duration(r.Int64N(int64(100 * time.Millisecond)))
	}
	return d
}

// play makes 50 exchanges, one a second for the length of a run, and 50 more. It returns their map, and the map's
// worst error over the run.
func play(r *rand.Rand, out, back path, run time.Duration, theirs func(recording.Time) recording.Time) (
	m Map, worst time.Duration,
) {
	var all []Exchange
	now := recording.Time(time.Hour)
	exchange := func() {
		arrived := now.Add(out.delay(r))
		all = append(all, Exchange{Sent: now, Theirs: theirs(arrived), Received: arrived.Add(back.delay(r))})
		now = all[len(all)-1].Received
	}
	for range 50 {
		exchange()
	}
	start := now
	for now.Sub(start) < run {
		now = now.Add(time.Second)
		exchange()
	}
	for range 50 {
		exchange()
	}
	m = Fit(all)
	for at := start; at < start.Add(run); at = at.Add(run / 1000) {
		worst = max(worst, m.At(at).Sub(theirs(at)).Abs())
	}
	return m, worst
}

func drifting(ppm float64) func(recording.Time) recording.Time {
	return func(t recording.Time) recording.Time {
		return t.Add(12345*time.Second + time.Duration(ppm*1e-6*float64(t)))
	}
}

const ms = time.Millisecond

func TestTheBoundCoversTheError(t *testing.T) {
	for name, c := range map[string]struct {
		out, back path
		// A bound of a second would cover anything.
		mostBound time.Duration
	}{
		"a cable":              {path{ms / 10, ms / 10}, path{ms / 10, ms / 10}, ms / 5},
		"a radio":              {path{3 * ms / 2, 4 * ms}, path{3 * ms / 2, 4 * ms}, 3 * ms},
		"a queue one way":      {path{3 * ms / 2, ms}, path{3 * ms / 2, 15 * ms}, 4 * ms},
		"unequal floors":       {path{3 * ms, ms}, path{ms, ms}, 3 * ms},
		"all of the delay out": {path{5 * ms, ms}, path{}, 3 * ms},
	} {
		r := rand.New(rand.NewPCG(1, 2))
		for range 20 {
			run := []time.Duration{time.Second, time.Minute}[r.IntN(2)]
			m, worst := play(r, c.out, c.back, run, drifting([]float64{-40, 40}[r.IntN(2)]))
			if worst > m.Bound || m.Bound > c.mostBound {
				t.Errorf("%s, for %v: the error is %v, and the bound %v", name, run, worst, m.Bound)
			}
		}
	}
}

func TestDriftIsFound(t *testing.T) {
	cable := path{ms / 10, ms / 10}
	m, _ := play(rand.New(rand.NewPCG(3, 4)), cable, cable, time.Minute, drifting(40))
	if clock := m.Clock(); math.Abs(clock.DriftPPM+40) > 1 || clock.Error != m.Bound {
		t.Errorf("our clock is 40 ppm slow, and was found to be %+v", clock)
	}
}

// One line would be wrong by 3 ms here.
func TestARateThatChangesIsFollowed(t *testing.T) {
	cable, change := path{ms / 10, ms / 10}, recording.Time(time.Hour+3*time.Minute)
	m, worst := play(rand.New(rand.NewPCG(5, 6)), cable, cable, 10*time.Minute, func(t recording.Time) recording.Time {
		return t.Add(time.Duration(50e-6 * float64(max(0, t-change))))
	})
	if worst > m.Bound || m.Bound > ms {
		t.Errorf("the error is %v, and the bound %v", worst, m.Bound)
	}
}

func TestAClockThatJumpsWidensTheBound(t *testing.T) {
	cable, jump := path{ms / 10, ms / 10}, recording.Time(time.Hour+5*time.Second)
	m, worst := play(rand.New(rand.NewPCG(7, 8)), cable, cable, 10*time.Second, func(t recording.Time) recording.Time {
		if t > jump {
			return t.Add(2 * time.Second)
		}
		return t
	})
	if worst > m.Bound {
		t.Errorf("the error is %v, and the bound %v", worst, m.Bound)
	}
}

func TestOneExchangeIsEnough(t *testing.T) {
	m := Fit([]Exchange{{Sent: 1000, Theirs: 50_000, Received: 3000}})
	if at := m.At(2000); at.Sub(50_000).Abs() > 2 || m.Bound < 1000 || m.Bound > 1005 {
		t.Errorf("the middle of the exchange is at %d, within %v", at, m.Bound)
	}
}
