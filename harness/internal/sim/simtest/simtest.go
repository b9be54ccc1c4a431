// Package simtest makes up observations of Go programs, for testing what is
// built on the simulated board.
package simtest

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"leadfoot/recording"
)

// Start is when every workload starts.
const Start = recording.Time(1000 * time.Second)

const (
	pause = 60 * time.Microsecond
	// batch is how long observers hold events back.
	batch = 100 * time.Millisecond
	// fineLoad is the length of a load where there are no slices.
	fineLoad = 5 * time.Millisecond
)

// A Spec describes a program. Zero fields take the defaults in brackets.
type Spec struct {
	// Seed drives all that varies.
	Seed uint64
	// Cycles is the number of collections [20], and Procs is GOMAXPROCS [4].
	Cycles, Procs int
	// Mark is the mean length of marking [20 ms], and Gap of the time between
	// cycles [4 × Mark]. Each varies evenly by the fraction Jitter either way.
	Mark, Gap time.Duration
	Jitter    float64
	// Threads is the number of the application's threads. Each is busy for the
	// share Duty [1] of the time, in bursts with a mean length of Burst [2 ms].
	Threads int
	Duty    float64
	Burst   time.Duration
	// Workers is the number of threads that mark throughout a cycle [a quarter
	// of Procs, at least 1]. They displace the application's if they must.
	Workers int
	// Assist is the share of the application's time during marking that assists.
	Assist float64
	// Others is the mean number of cores that other processes keep busy.
	Others float64
	// NoSlices leaves slices out, as where perf is forbidden.
	NoSlices bool
}

// Random returns one of a wide range of programs, from mostly idle to
// saturated, with cycles of 1 to 100 ms.
func Random(seed uint64) Spec {
	r := rand.New(rand.NewPCG(seed, 1))
	between := func(low, high float64) float64 { return low * math.Pow(high/low, r.Float64()) }
	s := Spec{
		Seed: seed, Cycles: 5 + r.IntN(40), Procs: 4, Threads: 1 + r.IntN(4), Workers: 1 + r.IntN(2),
		Mark: time.Duration(between(1e6, 100e6)), Jitter: 0.8 * r.Float64(), Assist: 0.3 * r.Float64(),
	}
	s.Gap = time.Duration(float64(s.Mark) * between(0.1, 10))
	if r.IntN(2) == 0 {
		s.Duty, s.Burst = between(0.05, 0.9), time.Duration(between(1e6, 20e6))
	}
	return s
}

// An Observation is what observers would have seen of a program, which ran
// from [Start] to End.
type Observation struct {
	Cycles []recording.Cycle
	Slices recording.Slices
	Loads  []recording.Load
	End    recording.Time
	CPU    time.Duration
}

// Observe runs the program.
func (s Spec) Observe() *Observation {
	s.Cycles, s.Procs, s.Duty = cmp.Or(s.Cycles, 20), cmp.Or(s.Procs, 4), cmp.Or(s.Duty, 1)
	s.Mark, s.Burst = cmp.Or(s.Mark, 20*time.Millisecond), cmp.Or(s.Burst, 2*time.Millisecond)
	s.Gap, s.Workers = cmp.Or(s.Gap, 4*s.Mark), min(cmp.Or(s.Workers, max(s.Procs/4, 1)), s.Procs)
	g := generator{Spec: s, rand: rand.New(rand.NewPCG(s.Seed, 2)), Observation: Observation{End: Start}}
	for n := range s.Cycles {
		g.run(g.vary(s.Gap), s.Threads, 0)
		c := recording.Cycle{Number: int64(n + 1), Procs: s.Procs, Forced: new(false), SweepTermination: g.End}
		g.run(pause, 0, 1)
		c.Mark = g.End
		mark := g.vary(s.Mark)
		application := g.run(mark, s.Threads, s.Workers)
		c.MarkTermination = g.End
		g.run(pause, 0, 1)
		c.End = g.End
		c.Work = &recording.MarkWork{
			Background: mark * time.Duration(s.Workers), Assist: time.Duration(s.Assist * float64(application)),
		}
		g.Cycles = append(g.Cycles, c)
	}
	g.run(g.vary(s.Gap), s.Threads, 0)
	slices.SortFunc(g.Slices, func(a, b recording.Slice) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), int(a.CPU-b.CPU))
	})
	g.account()
	return &g.Observation
}

type generator struct {
	Observation
	Spec Spec
	rand *rand.Rand
}

func (g *generator) vary(d time.Duration) time.Duration {
	return max(time.Duration(float64(d)*(1+g.Spec.Jitter*(2*g.rand.Float64()-1))), 1)
}

// run adds a stretch with workers on the last CPUs and application threads on
// the first, and returns the application's CPU time.
func (g *generator) run(length time.Duration, threads, workers int) (application time.Duration) {
	s, from, to := g.Spec, g.End, g.End.Add(length)
	for cpu := s.Procs - workers; cpu < s.Procs; cpu++ {
		g.busy(cpu, from, to)
	}
	for cpu := range min(threads, s.Procs-workers) {
		// Bursts and rests have no memory, so each stretch can start afresh.
		for at, on := from, g.rand.Float64() < s.Duty; at < to; on = !on {
			mean := float64(s.Burst)
			if !on {
				mean *= (1 - s.Duty) / s.Duty
			}
			end := to
			if s.Duty < 1 {
				end = min(to, at+1+recording.Time(mean*g.rand.ExpFloat64()))
			}
			if on {
				g.busy(cpu, at, end)
				application += end.Sub(at)
			}
			at = end
		}
	}
	g.End = to
	return application
}

func (g *generator) busy(cpu int, from, to recording.Time) {
	for ; from < to; from = from.Add(batch) {
		g.Slices = append(g.Slices, recording.Slice{
			Start: from, End: min(to, from.Add(batch)), CPU: int32(cpu), Thread: int32(100 + cpu),
		})
	}
}

// account sums the slices into loads.
func (g *generator) account() {
	period := batch
	if g.Spec.NoSlices {
		period = fineLoad
	}
	for at := Start; at < g.End; at = at.Add(period) {
		end := min(at.Add(period), g.End)
		g.Loads = append(g.Loads, recording.Load{
			Start: at, End: end, Others: time.Duration(2 * g.rand.Float64() * g.Spec.Others * float64(end-at)),
		})
	}
	for _, s := range g.Slices {
		g.CPU += s.End.Sub(s.Start)
		for i := int(s.Start.Sub(Start) / period); i < len(g.Loads) && g.Loads[i].Start < s.End; i++ {
			g.Loads[i].Program += min(s.End, g.Loads[i].End).Sub(max(s.Start, g.Loads[i].Start))
		}
	}
	if g.Spec.NoSlices {
		g.Slices = nil
	}
}

// A Board is what a simulated board is to its observers.
type Board interface {
	recording.Sink
	Advance(until recording.Time) error
}

// Feed delivers the observation as a run does, from Program to Exit. The caller
// has begun the board, and closes it.
func (o *Observation) Feed(b Board) error {
	b.Write(recording.Program{
		Start: Start, PID: 100, Path: "workload", GoVersion: "go1.26", Arch: "arm64", Events: "ebpf",
	})
	cycles, turns, loads := o.Cycles, o.Slices, o.Loads
	for now := Start; now < o.End; {
		now = min(now.Add(batch), o.End)
		for ; len(cycles) > 0 && cycles[0].End <= now; cycles = cycles[1:] {
			b.Write(cycles[0])
		}
		for ; len(loads) > 0 && loads[0].End <= now; loads = loads[1:] {
			b.Write(loads[0])
		}
		n, _ := slices.BinarySearchFunc(turns, now, func(s recording.Slice, t recording.Time) int {
			return cmp.Compare(s.Start, t)
		})
		if n > 0 {
			b.Write(turns[:n])
		}
		turns = turns[n:]
		// A cycle under way is not delivered yet.
		settled := now
		if len(cycles) > 0 {
			settled = min(now, cycles[0].SweepTermination)
		}
		if err := b.Advance(settled); err != nil {
			return err
		}
	}
	b.Write(recording.Exit{At: o.End, Status: new(0), Usage: &recording.Usage{
		CPU: o.CPU, PeakMemoryBytes: 64 << 20, ContextSwitches: int64(len(o.Slices)),
	}})
	return nil
}
