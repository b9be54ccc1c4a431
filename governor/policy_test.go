package governor

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"leadfoot/recording"
)

const ms = time.Millisecond

func TestPerCyclePolicies(t *testing.T) {
	edges := []recording.EdgeKind{
		recording.Tick, recording.CycleStart, recording.WorkerStart, recording.WorkerStop, recording.CycleEnd,
		recording.CycleStart, recording.SweepEnd, recording.CycleEnd, recording.SweepEnd,
	}
	// Each word is the state after an edge: the floors and ceilings in MHz, and a move.
	for spec, want := range map[string]string{
		"stock":                      "- - - - - - - - -",
		"always:900MHz,domains=2":    "2<900 2<900 2<900 2<900 2<900 2<900 2<900 2<900 2<900",
		"cap:900MHz,domains=0":       "- 0<900 0<900 0<900 - 0<900 0<900 - -",
		"cap:900MHz,domains=0,sweep": "- 0<900 0<900 0<900 0<900 0<900 0<900 0<900 -",
		"boost,domains=2":            "- 2>1800 2>1800 2>1800 - 2>1800 2>1800 - -",
		"midpoint:600MHz":            "- 0<720,2<1200 0<720,2<1200 0<720,2<1200 - 0<720,2<1200 0<720,2<1200 - -",
		"steer:900MHz,domains=2":     "- 2<900 2<900,7to1 2<900,7to-1 - 2<900 2<900 - -",
	} {
		p := mustNew(t, spec, twoDomains, 0)
		var got []string
		for i, kind := range edges {
			d := p.Step(recording.Edge{Kind: kind, At: recording.Time(i + 1), Thread: 7}, []int{900000, 1800000})
			var parts []string
			for j, domain := range twoDomains.Domains {
				if d.MinKHz[j] != 0 {
					parts = append(parts, fmt.Sprintf("%d>%d", domain.ID, d.MinKHz[j]/1000))
				}
				if d.MaxKHz[j] != 0 {
					parts = append(parts, fmt.Sprintf("%d<%d", domain.ID, d.MaxKHz[j]/1000))
				}
			}
			if d.Thread != 0 {
				parts = append(parts, fmt.Sprintf("%dto%d", d.Thread, d.MoveTo))
			}
			if parts == nil {
				parts = []string{"-"}
			}
			got = append(got, strings.Join(parts, ","))
		}
		if got := strings.Join(got, " "); got != want {
			t.Errorf("%s:\n got %s\nwant %s", spec, got, want)
		}
		if w := p.Warnings(); w != nil {
			t.Errorf("%s warns: %v", spec, w)
		}
	}
}

// A bench is the worst board for a cap: all work scales with the clock, a
// transition stops the cores, and the clock is slow to come back.
type bench struct {
	t       *testing.T
	policy  *Policy
	recover time.Duration
	// assists is the number of threads assisting, without a cap and with one.
	assists [2]float64

	now, tick, back recording.Time
	clock, ceiling  int
	marking         bool
	assist, stalled float64

	work, marked, capped, overlap time.Duration
	caps                          int
	worst                         float64
}

const benchStart = recording.Time(time.Hour)

var benchTop = slices.Max(oneDomain.Domains[0].StepsKHz)

func newBench(t *testing.T, spec string, seed uint64) *bench {
	t.Helper()
	b := &bench{t: t, policy: mustNew(t, spec, oneDomain, seed), now: benchStart, clock: benchTop}
	b.step(recording.Tick)
	return b
}

func (b *bench) step(kind recording.EdgeKind) {
	d := b.policy.Step(recording.Edge{Kind: kind, At: b.now, Procs: 4,
		Work: recording.MarkWork{Assist: time.Duration(b.assist)}}, []int{b.clock})
	if b.tick = d.Tick; b.tick != 0 && b.tick <= b.now {
		b.t.Fatalf("a tick at %d is wanted at %d", b.tick, b.now)
	}
	if d.MaxKHz[0] == b.ceiling {
		return
	}
	b.stalled += float64(100 * time.Microsecond)
	if b.ceiling = d.MaxKHz[0]; b.ceiling == 0 {
		b.back = b.now.Add(b.recover)
	} else {
		b.clock, b.back = b.ceiling, 0
		b.caps++
	}
}

// run does work that takes the given time at the top frequency.
func (b *bench) run(work time.Duration) {
	for left := float64(work); left > 0; {
		speed := float64(b.clock) / float64(benchTop)
		span := time.Duration(math.Ceil((left + b.stalled) / speed))
		for _, at := range []recording.Time{b.tick, b.back} {
			if at != 0 {
				span = min(span, at.Sub(b.now))
			}
		}
		left, b.stalled = left+b.stalled-speed*float64(span), 0
		b.now = b.now.Add(span)
		if b.ceiling != 0 {
			b.capped += span
		}
		if b.marking {
			b.marked += span
			b.assist += b.assists[min(b.ceiling, 1)] * float64(span)
			if b.ceiling != 0 {
				b.overlap += span
			}
		}
		if b.now == b.back {
			b.clock, b.back = benchTop, 0
		}
		if b.now == b.tick {
			b.step(recording.Tick)
		}
	}
	b.work += work
	b.worst = max(b.worst, b.slowdown())
}

func (b *bench) slowdown() float64 { return float64(b.now.Sub(benchStart))/float64(b.work) - 1 }

func (b *bench) cycles(n int, gap, length time.Duration) {
	for range n {
		b.run(gap)
		b.marking, b.assist = true, 0
		b.step(recording.CycleStart)
		b.run(length)
		b.marking = false
		b.step(recording.CycleEnd)
	}
}

func TestAdaptiveHoldsItsBudgetAtEveryMoment(t *testing.T) {
	spent := 0.0
	const runs = 300
	for seed := range uint64(runs) {
		r := rand.New(rand.NewPCG(seed, 1))
		b := newBench(t, "adaptive:5%", seed)
		b.recover = time.Duration(r.Float64() * float64(ms))
		length := float64(8*ms) * math.Pow(50, r.Float64())
		gap := length * math.Pow(20, r.Float64()) / 4
		for range 60 {
			b.cycles(1, time.Duration(gap*r.ExpFloat64())+1, time.Duration(length*math.Exp(r.NormFloat64())))
		}
		if b.worst > 0.05 {
			t.Errorf("seed %d: slowed by %.2f%%", seed, 100*b.worst)
		}
		spent += b.slowdown() / runs
	}
	if spent < 0.035 {
		t.Errorf("slowed by only %.2f%% on average: the budget is not being used", 100*spent)
	}
}

func TestAdaptivePaysForASlowKernelGovernor(t *testing.T) {
	b := newBench(t, "adaptive:5%", 0)
	b.recover = 60 * ms
	b.cycles(500, 100*ms, 20*ms)
	if got := b.slowdown(); got > 0.05 || b.caps == 0 {
		t.Errorf("%d caps slowed it by %.2f%%", b.caps, 100*got)
	}
}

func TestAdaptiveSkipsShortCycles(t *testing.T) {
	b := newBench(t, "adaptive:50%", 0)
	b.cycles(100, 50*ms, 3*ms)
	if w := b.policy.Warnings(); b.caps != 0 || len(w) != 1 || !strings.Contains(w[0].Message, "shorter than 4ms") {
		t.Errorf("%d caps, warnings %v", b.caps, w)
	}
}

func TestAdaptiveLiftsWhenAssistsGrow(t *testing.T) {
	for _, c := range []struct {
		assists   [2]float64
		low, high float64
	}{{[2]float64{0, 0}, 0.95, 1}, {[2]float64{1, 1}, 0.95, 1}, {[2]float64{1, 2}, 0.01, 0.2}} {
		b := newBench(t, "adaptive:50%", 0)
		b.assists = c.assists
		b.cycles(50, time.Second, 100*ms)
		if share := float64(b.overlap) / float64(b.marked); share < c.low || share > c.high {
			t.Errorf("with %v threads assisting, %.2f of marking was capped, want %v to %v",
				c.assists, share, c.low, c.high)
		}
	}
}

func TestRandomMatchesCyclesAtUnrelatedTimes(t *testing.T) {
	for _, length := range []time.Duration{10 * ms, 50 * ms, 80 * ms} {
		// At the top frequency the caps cost no time, and so do not move the cycles.
		b := newBench(t, "random:100%", 3)
		const n = 5000
		b.cycles(n, 100*ms-length, length)
		duty := float64(b.marked) / float64(b.now.Sub(benchStart))
		if b.caps < n-3 || b.caps > n || math.Abs(float64(b.capped)/float64(b.marked)-1) > 0.002 {
			t.Errorf("%d caps for %v answer %d cycles for %v", b.caps, b.capped, n, b.marked)
		}
		if covered := float64(b.overlap) / float64(b.marked); math.Abs(covered-duty) > 0.03 {
			t.Errorf("caps cover %.3f of marking, and chance would cover %.3f", covered, duty)
		}
	}
}

func TestRandomFollowsItsSeed(t *testing.T) {
	overlap := func(seed uint64) time.Duration {
		b := newBench(t, "random:900MHz", seed)
		b.cycles(50, 30*ms, 10*ms)
		return b.overlap
	}
	if a, again, other := overlap(1), overlap(1), overlap(2); a != again || a == other {
		t.Errorf("seeds 1, 1 and 2 give %v, %v and %v", a, again, other)
	}
}

func TestAPolicyThatDidNothingSaysSo(t *testing.T) {
	for _, c := range []struct {
		spec string
		kind recording.EdgeKind
		want string
	}{
		{"cap:900MHz", recording.Tick, "no collection"},
		{"cap:100%", recording.CycleStart, "no limit narrower"},
		{"boost:600MHz", recording.CycleStart, "no limit narrower"},
		{"steer:900MHz", recording.CycleStart, "GOMAXPROCS=2"},
	} {
		p := mustNew(t, c.spec, twoDomains, 0)
		p.Step(recording.Edge{Kind: c.kind, At: 1, Procs: 2}, nil)
		if w := p.Warnings(); len(w) != 1 || w[0].Code != "policy_idle" || !strings.Contains(w[0].Message, c.want) {
			t.Errorf("%s warns %v, want %q", c.spec, w, c.want)
		}
	}
}

var everyPolicy = []string{"stock", "cap:900MHz", "midpoint:900MHz", "steer:900MHz", "adaptive:20%",
	"boost", "always:900MHz", "random:900MHz"}

func TestStepDoesNotAllocate(t *testing.T) {
	for _, spec := range everyPolicy {
		p, at := mustNew(t, spec, twoDomains, 0), benchStart
		if n := testing.AllocsPerRun(100, func() {
			for _, kind := range []recording.EdgeKind{recording.Tick, recording.CycleStart, recording.WorkerStart,
				recording.Tick, recording.CycleEnd} {
				at = at.Add(10 * ms)
				p.Step(recording.Edge{Kind: kind, At: at, Thread: 1}, nil)
			}
		}); n != 0 {
			t.Errorf("%s allocates %v times a cycle", spec, n)
		}
	}
}
