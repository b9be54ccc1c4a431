// Package synthetic makes recordings whose true energies can be worked out on
// paper, for the tests of analysis.
package synthetic

import (
	"bytes"
	"math"
	"math/rand/v2"
	"sort"
	"testing"
	"time"

	"leadfoot/recording"
)

// The board draws IdleW, and CoreW more for each core that runs the application
// and CollectorCoreW for each that collects.
const (
	IdleW          = 2.0
	CoreW          = 1.0
	CollectorCoreW = 0.8
)

// Start is when the program starts. The board idles for Rest before and after.
const (
	Start = recording.Time(100 * time.Second)
	Rest  = 300 * time.Millisecond
)

// Pause is the length of each of a cycle's two pauses.
const Pause = 100 * time.Microsecond

// A Run is a program that keeps one core busy, and collects with two more. In a
// pause, one core collects and nothing else runs.
type Run struct {
	Cycles int
	// Mark is the length of a mark phase. The time between cycles is Between
	// and up to as much again, at random.
	Mark, Between time.Duration
	// Period is the time between samples, and Lag is how late they are.
	Period, Lag time.Duration
	NoiseW      float64
	Seed        uint64
	// Edit may change or drop (with nil) each event before it is recorded, the
	// header included.
	Edit func(recording.Event) recording.Event
	// More is recorded at the end.
	More []recording.Event
}

// Usual is two seconds with an ADS1115's rate and noise.
func Usual() Run {
	return Run{Cycles: 40, Mark: 20 * time.Millisecond, Between: 20 * time.Millisecond,
		Period: 1163 * time.Microsecond, NoiseW: 0.1, Seed: 1}
}

// CycleJ is the true energy during each cycle.
func (r Run) CycleJ() float64 {
	return r.CollectorJ() + IdleW*(r.Mark+2*Pause).Seconds() + CoreW*r.Mark.Seconds()
}

// CollectorJ is the true energy that each cycle causes.
func (r Run) CollectorJ() float64 { return CollectorCoreW * 2 * (r.Mark + Pause).Seconds() }

// TotalJ is the true energy of a run that lasted the given time.
func (r Run) TotalJ(seconds float64) float64 {
	return (IdleW+CoreW)*seconds + float64(r.Cycles)*(r.CollectorJ()-CoreW*2*Pause.Seconds())
}

// A step is a change of power, with the energy up to it.
type step struct {
	at            recording.Time
	watts, joules float64
}

type load []step

func (l *load) set(at recording.Time, watts float64) { *l = append(*l, step{at, watts, l.joules(at)}) }

func (l load) joules(at recording.Time) float64 {
	s := l[sort.Search(len(l), func(i int) bool { return l[i].at > at })-1]
	return s.joules + s.watts*at.Sub(s.at).Seconds()
}

// Record makes the recording in memory.
func (r Run) Record(tb testing.TB) *recording.File {
	tb.Helper()
	data := r.Bytes(tb)
	f, err := recording.NewFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		tb.Fatal(err)
	}
	return f
}

// Bytes makes the recording's file.
func (r Run) Bytes(tb testing.TB) []byte {
	tb.Helper()
	if r.Edit == nil {
		r.Edit = func(e recording.Event) recording.Event { return e }
	}
	var file bytes.Buffer
	w, err := recording.NewWriter(&file, r.Edit(recording.Header{
		Source: recording.Simulated, Command: []string{"./app", "-n", "3"},
		Board: recording.Board{Name: "sim:paper", Cores: 4,
			Domains: []recording.Domain{{CPUs: []int{0, 1, 2, 3}, StepsKHz: []int{600_000, 900_000, 1_500_000}}}},
		Meter: &recording.Meter{
			Name: "ideal meter", Rail: "board input", Scale: recording.Line{Gain: 0.001}, ReadsPower: true,
			Period: r.Period, Lag: r.Lag, Calibrated: true, GainError: 0.01,
		},
	}).(recording.Header))
	if err != nil {
		tb.Fatal(err)
	}
	write := func(e recording.Event) {
		if e = r.Edit(e); e != nil {
			w.Write(e)
		}
	}
	random := rand.New(rand.NewPCG(r.Seed, 0))
	power, end := r.play(random, write)
	r.sample(random, power, end.Add(Rest), write)
	for _, e := range r.More {
		w.Write(e)
	}
	if err := w.Close(); err != nil {
		tb.Fatal(err)
	}
	return file.Bytes()
}

func (r Run) play(random *rand.Rand, write func(recording.Event)) (load, recording.Time) {
	write(recording.Program{Start: Start, GoVersion: "go1.26.0", Events: "ebpf"})
	write(recording.Idle{Start: Start.Add(-Rest), End: Start})
	power := load{{watts: IdleW}}
	power.set(Start, IdleW+CoreW)
	wait := func() time.Duration { return r.Between + time.Duration(random.Int64N(int64(r.Between))) }
	now := Start
	for n := range int64(r.Cycles) {
		c := recording.Cycle{Number: n + 1, SweepTermination: now.Add(wait()), Procs: 4, Forced: new(n == 0)}
		c.Mark = c.SweepTermination.Add(Pause)
		c.MarkTermination = c.Mark.Add(r.Mark)
		c.End = c.MarkTermination.Add(Pause)
		c.Work = &recording.MarkWork{Background: r.Mark, Idle: r.Mark}
		live := (4 + n%13) << 20
		c.Heap = &recording.Heap{StartBytes: 2 * live, EndBytes: 2*live + 1<<20, LiveBytes: live}
		write(c)
		write(recording.Sweep{Number: c.Number, End: c.End.Add(r.Between / 2)})
		write(recording.Slices{
			{Start: now, End: c.End, CPU: 0, Thread: 1},
			{Start: c.Mark, End: c.MarkTermination, CPU: 1, Thread: 2},
			{Start: c.Mark, End: c.MarkTermination, CPU: 2, Thread: 3},
		})
		power.set(c.SweepTermination, IdleW+CollectorCoreW)
		power.set(c.Mark, IdleW+CoreW+2*CollectorCoreW)
		power.set(c.MarkTermination, IdleW+CollectorCoreW)
		power.set(c.End, IdleW+CoreW)
		now = c.End
	}
	end := now.Add(wait())
	power.set(end, IdleW)
	write(recording.Slices{{Start: now, End: end, Thread: 1}})
	write(recording.Idle{Start: end, End: end.Add(Rest)})
	write(recording.Exit{At: end, Status: new(0)})
	return power, end
}

func (r Run) sample(random *rand.Rand, power load, end recording.Time, write func(recording.Event)) {
	batch := make(recording.Samples, 0, 256)
	for at := Start.Add(-Rest - r.Period); at < end; {
		watts := (power.joules(at.Add(r.Period))-power.joules(at))/r.Period.Seconds() + r.NoiseW*random.NormFloat64()
		at = at.Add(r.Period)
		batch = append(batch, recording.Sample{End: at.Add(r.Lag), Window: r.Period,
			Raw: int64(math.Round(1000 * watts))})
		if len(batch) == cap(batch) || at >= end {
			write(batch)
			batch = batch[:0]
		}
	}
}
