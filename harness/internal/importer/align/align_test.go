package align

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"
)

const ms = time.Millisecond

// A scene is a run as a meter with its own clock sees it.
type scene struct {
	cycles         int
	length, rest   time.Duration // means
	irregular      float64       // the share by which both vary
	period         time.Duration
	stepW, noiseW  float64
	drift          float64
	quietInBetween time.Duration // a hole in the middle, as between two load patterns
}

var ordinary = scene{
	cycles: 150, length: 12 * ms, rest: 90 * ms, irregular: 0.8, period: ms, stepW: 1.2, noiseW: 0.1, drift: 100e-6,
}

func (s scene) spans(r *rand.Rand) []Span {
	vary := func(d time.Duration) time.Duration {
		return time.Duration(float64(d) * (1 + s.irregular*(2*r.Float64()-1)))
	}
	spans := make([]Span, s.cycles)
	var at time.Duration
	for i := range spans {
		if at += vary(s.rest); i == s.cycles/2 {
			at += s.quietInBetween
		}
		spans[i] = Span{at, at + vary(s.length)}
		at = spans[i].End
	}
	return spans
}

func (s scene) place(offset, t time.Duration) time.Duration {
	return offset + t + time.Duration(float64(t)*s.drift)
}

// trace adds the program's own load, which changes every 200 ms or so.
func (s scene) trace(r *rand.Rand, spans []Span, offset time.Duration) *Trace {
	exit := s.place(offset, spans[len(spans)-1].End)
	t := NewTrace(exit+3*time.Second, s.period)
	load := 1.0
	for end := time.Duration(0); end <= exit+3*time.Second; end += s.period {
		watts := 2.7 + s.noiseW*r.NormFloat64()
		if r.Float64() < float64(s.period)/float64(200*ms) {
			load = 0.7 + 0.6*r.Float64()
		}
		if end > offset && end < exit {
			watts += load
		}
		for len(spans) > 0 && s.place(offset, spans[0].End) < end-s.period {
			spans = spans[1:]
		}
		for _, c := range spans[:min(len(spans), 4)] {
			inside := min(end, s.place(offset, c.End)) - max(end-s.period, s.place(offset, c.Start))
			watts += s.stepW * float64(max(0, inside)) / float64(s.period)
		}
		t.Add(end, s.period, watts)
	}
	return t
}

// printed moves each span as gctrace's truncation does.
func printed(spans []Span) []Span {
	out := make([]Span, len(spans))
	for i, s := range spans {
		start := s.Start.Truncate(ms) + ms/2
		out[i] = Span{start, start + s.End - s.Start}
	}
	return out
}

func scenes() map[string]scene {
	with := func(change func(*scene)) scene {
		s := ordinary
		change(&s)
		return s
	}
	return map[string]scene{
		"ordinary":     ordinary,
		"short cycles": with(func(s *scene) { s.cycles, s.length, s.rest, s.drift = 600, 2*ms, 20*ms, -100e-6 }),
		"slow meter":   with(func(s *scene) { s.period = 20 * ms }),
		"noisy":        with(func(s *scene) { s.stepW, s.noiseW = 0.4, 0.2 }),
		"power falls":  with(func(s *scene) { s.stepW = -0.6 }),
		"few cycles":   with(func(s *scene) { s.cycles = 25 }),
		"load pattern": with(func(s *scene) {
			s.cycles, s.length, s.rest, s.irregular, s.stepW, s.quietInBetween = 32, 70*ms, 70*ms, 0.57, 3,
				40*time.Second
		}),
	}
}

// check aligns one seeded run, and returns the larger miss of its two ends.
func check(t *testing.T, s scene, seed uint64) (miss time.Duration, m Match) {
	t.Helper()
	r := rand.New(rand.NewPCG(seed, 1))
	spans, offset := s.spans(r), time.Duration(r.Int64N(int64(time.Minute)))
	m, err := Find(printed(spans), s.trace(r, spans, offset))
	if err != nil {
		t.Errorf("seed %d: %v", seed, err)
		return 0, m
	}
	for _, at := range []time.Duration{0, spans[len(spans)-1].End} {
		miss = max(miss, (scene{drift: m.Drift}.place(m.Offset, at) - s.place(offset, at)).Abs())
	}
	if miss > max(ms, s.period) || m.Falls != (s.stepW < 0) {
		t.Errorf("seed %d: off by %v: %+v", seed, miss, m)
	}
	return miss, m
}

func checkUnrelated(t *testing.T, s scene, seed uint64) {
	t.Helper()
	r := rand.New(rand.NewPCG(seed, 2))
	if m, err := Find(printed(s.spans(r)), s.trace(r, s.spans(r), 5*time.Second)); err == nil {
		t.Errorf("seed %d: matched another run: %+v", seed, m)
	}
}

func TestFind(t *testing.T) {
	for name, s := range scenes() {
		t.Run(name, func(t *testing.T) {
			check(t, s, 0)
			checkUnrelated(t, s, 0)
		})
	}
}

func TestFindRefusesRegularCycles(t *testing.T) {
	for _, cycles := range []int{12, 200} {
		s, r := ordinary, rand.New(rand.NewPCG(1, 3))
		s.irregular, s.cycles, s.rest = 0, cycles, 88300*time.Microsecond
		spans := s.spans(r)
		if m, err := Find(printed(spans), s.trace(r, spans, 4*time.Second)); !errors.Is(err, ErrAmbiguous) {
			t.Errorf("%d cycles: %+v, %v", cycles, m, err)
		}
	}
}

func TestFindRefusesWhatItCannotSee(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 4))
	spans := ordinary.spans(r)
	flat, resonator := NewTrace(time.Minute, ms), ordinary
	for end := range 60000 {
		flat.Add(time.Duration(end)*ms, ms, 3)
	}
	resonator.drift = 4000e-6
	for name, trace := range map[string]*Trace{
		"flat": flat, "empty": NewTrace(0, ms), "wild clock": resonator.trace(r, spans, time.Second),
	} {
		if m, err := Find(spans, trace); err == nil {
			t.Errorf("%s: %+v", name, m)
		}
	}
}

func TestFindWithMeterStartedLate(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 5))
	spans := ordinary.spans(r)
	m, err := Find(printed(spans), ordinary.trace(r, spans, -6*time.Second))
	if err != nil || (m.Offset+6*time.Second).Abs() > ms || m.Spans >= len(spans) {
		t.Errorf("%+v, %v", m, err)
	}
}
