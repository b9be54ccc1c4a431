package sim_test

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"leadfoot/harness/internal/sim"
	"leadfoot/harness/internal/sim/simtest"
	"leadfoot/recording"
)

const ms = time.Millisecond

// output is a sink that sorts a board's events.
type output struct {
	program  recording.Program
	exit     recording.Exit
	cycles   []recording.Cycle
	sweeps   []recording.Sweep
	slices   recording.Slices
	loads    []recording.Load
	samples  recording.Samples
	idles    []recording.Idle
	clocks   []recording.Frequency
	limits   []recording.Limit
	health   []recording.Health
	stacks   recording.StackSamples
	warnings []string
}

func (o *output) Write(e recording.Event) {
	switch e := e.(type) {
	case recording.Program:
		o.program = e
	case recording.Exit:
		o.exit = e
	case recording.Cycle:
		o.cycles = append(o.cycles, e)
	case recording.Sweep:
		o.sweeps = append(o.sweeps, e)
	case recording.Slices:
		o.slices = append(o.slices, e...)
	case recording.Load:
		o.loads = append(o.loads, e)
	case recording.Samples:
		o.samples = append(o.samples, e...)
	case recording.Idle:
		o.idles = append(o.idles, e)
	case recording.Frequency:
		o.clocks = append(o.clocks, e)
	case recording.Limit:
		o.limits = append(o.limits, e)
	case recording.Health:
		o.health = append(o.health, e)
	case recording.StackSamples:
		o.stacks = append(o.stacks, e...)
	case recording.Warning:
		o.warnings = append(o.warnings, e.Code)
	}
}

// A run is a board and what it wrote.
type run struct {
	*sim.Board
	out *output
}

func begin(tb testing.TB, o sim.Options) run {
	tb.Helper()
	o.Start, o.KeepTruth, o.Idle = simtest.Start, true, 100*ms
	b, err := sim.New(o)
	if err != nil {
		tb.Fatal(err)
	}
	r := run{b, &output{}}
	b.Begin(r.out)
	return r
}

func play(tb testing.TB, o sim.Options, seen *simtest.Observation) run {
	tb.Helper()
	r := begin(tb, o)
	must(tb, seen.Feed(r))
	must(tb, r.Close())
	return r
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func (r run) seconds() float64 { return r.out.exit.At.Sub(r.out.program.Start).Seconds() }
func (r run) joules() float64  { return r.Truth().EnergyJ(r.out.program.Start, r.out.exit.At) }
func (r run) collectorJ() float64 {
	return r.Truth().CollectorJ(r.out.program.Start, r.out.exit.At)
}

// meanWatts is what the meter read over a span.
func (r run) meanWatts(from, to recording.Time) float64 {
	about := r.Meter()
	var sum, n float64
	for _, s := range r.out.samples {
		if s.End > from && s.End <= to {
			sum, n = sum+about.Watts(s), n+1
		}
	}
	return sum / n
}

func near(tb testing.TB, what string, got, want, tolerance float64) {
	tb.Helper()
	if !(math.Abs(got-want) <= tolerance*math.Abs(want)) {
		tb.Errorf("%s is %.6g, want %.6g within %g%%", what, got, want, 100*tolerance)
	}
}

// checkOrder holds a run to the contracts of package recording.
func (r run) checkOrder(t *testing.T) {
	t.Helper()
	o, free := r.out, make([]recording.Time, r.Describe().Cores)
	var used, loaded time.Duration
	for i, s := range o.slices {
		if s.End <= s.Start || s.Start < free[s.CPU] || i > 0 && s.Start < o.slices[i-1].Start {
			t.Fatalf("slice %d is out of order or overlaps: %+v", i, s)
		}
		free[s.CPU], used = s.End, used+s.End.Sub(s.Start)
	}
	for i, l := range o.loads {
		if l.End < l.Start || i > 0 && l.Start != o.loads[i-1].End {
			t.Fatalf("load %d does not touch the one before: %+v", i, l)
		}
		loaded += l.Program
	}
	if len(o.slices) > 0 {
		near(t, "the slices' CPU time", used.Seconds(), o.exit.Usage.CPU.Seconds(), 1e-6)
	}
	near(t, "the loads' CPU time", loaded.Seconds(), o.exit.Usage.CPU.Seconds(), 0.01)
	stamps := []recording.Time{o.samples[0].End, o.idles[0].Start, o.idles[0].End, o.program.Start}
	for _, c := range o.cycles {
		stamps = append(stamps, c.SweepTermination, c.Mark, c.MarkTermination, c.End)
	}
	if stamps = append(stamps, o.exit.At, o.idles[1].Start,
		o.idles[1].End, o.samples[len(o.samples)-1].End); !slices.IsSorted(stamps) {
		t.Errorf("the run's stamps are out of order: %v", stamps)
	}
	if !slices.IsSortedFunc(o.clocks, func(a, b recording.Frequency) int { return int(min(max(a.At-b.At, -1), 1)) }) {
		t.Errorf("frequencies are out of order: %v", o.clocks)
	}
}

func TestAtTheTopFrequencyTimeIsAsObserved(t *testing.T) {
	for _, board := range []string{"pi4", "db845c", "apq8074"} {
		for seed := range uint64(6) {
			spec := simtest.Random(seed)
			spec.Cycles, spec.NoSlices = 8, seed%3 == 0
			seen := spec.Observe()
			r := play(t, sim.Options{Board: board, Seed: seed}, seen)
			r.checkOrder(t)
			if diff := cmp.Diff(seen.Cycles, r.out.cycles); diff != "" {
				t.Errorf("%s, seed %d: cycles changed:\n%s", board, seed, diff)
			}
			if r.out.exit.At != seen.End || r.out.exit.Usage.CPU != seen.CPU ||
				len(r.out.warnings)+len(r.out.limits) > 0 {
				t.Errorf("%s, seed %d: exit %+v, warnings %v, limits %v",
					board, seed, r.out.exit, r.out.warnings, r.out.limits)
			}
		}
	}
}

func TestPi4DrawsItsDocumentedCurrent(t *testing.T) {
	r := play(t, sim.Options{Board: "sim:pi4"},
		simtest.Spec{Threads: 4, Cycles: 1, Mark: ms, Gap: time.Second}.Observe())
	near(t, "power under load", r.meanWatts(r.out.program.Start, r.out.exit.At), 1.2*5.1, 0.005)
	for _, idle := range r.out.idles {
		near(t, "idle power", r.meanWatts(idle.Start, idle.End), 0.6*5.1, 0.015)
	}
	if h := r.out.health; len(h) < 3 || *h[2].TemperatureC <= *h[0].TemperatureC {
		t.Errorf("the board did not warm up: %+v", h)
	}
}

func TestLoadsStandInForSlices(t *testing.T) {
	for _, policy := range []string{"stock", "cap:900MHz"} {
		spec := simtest.Spec{Threads: 2, Jitter: 0.5, Assist: 0.1}
		fine := play(t, sim.Options{Board: "pi4", Policy: policy}, spec.Observe())
		spec.NoSlices = true
		coarse := play(t, sim.Options{Board: "pi4", Policy: policy}, spec.Observe())
		coarse.checkOrder(t)
		near(t, "time", coarse.seconds(), fine.seconds(), 0.002)
		near(t, "energy", coarse.joules(), fine.joules(), 0.002)
		near(t, "the collector's energy", coarse.collectorJ(), fine.collectorJ(), 0.02)
		if len(coarse.out.slices) > 0 {
			t.Error("slices were made up")
		}
	}
}

func TestHostWithMoreCores(t *testing.T) {
	for _, noSlices := range []bool{false, true} {
		seen := simtest.Spec{Procs: 16, Threads: 16, Cycles: 5, NoSlices: noSlices}.Observe()
		r := play(t, sim.Options{Board: "pi4", HostCores: 16}, seen)
		r.checkOrder(t)
		near(t, "CPU time", r.out.exit.Usage.CPU.Seconds(), 4*r.seconds(), 0.01)
		c := r.out.cycles[0]
		near(t, "marking", c.Work.Background.Seconds(), c.MarkTermination.Sub(c.Mark).Seconds(), 0.01)
		if r.out.exit.At != seen.End || c.Procs != 4 || !slices.Equal(r.out.warnings, []string{"simulated_cores"}) {
			t.Errorf("exit %+v, cycle %+v, warnings %v", r.out.exit, c, r.out.warnings)
		}
	}
}

func TestOtherProcesses(t *testing.T) {
	seen := simtest.Spec{Threads: 1, Others: 0.5}.Observe()
	alone, shared := play(t, sim.Options{Board: "pi4"}, seen), play(t, sim.Options{Board: "pi4", Others: true}, seen)
	var others time.Duration
	for i, l := range shared.out.loads {
		near(t, "others' time", l.Others.Seconds(), seen.Loads[i].Others.Seconds(), 1e-4)
		if others += l.Others; alone.out.loads[i].Others != 0 {
			t.Errorf("the host's other work reached the board: %+v", alone.out.loads[i])
		}
	}
	const coreW = 0.4581*1.5 + 0.01016*1.5*1.5*1.5
	near(t, "their energy", shared.joules()-alone.joules(), coreW*others.Seconds(), 1e-4)
}

func TestSaturatingPhysicsIsNotAdditive(t *testing.T) {
	watts := func(threads int) float64 {
		r := play(t, sim.Options{
			Board: "pi4", Physics: sim.Saturating,
		}, simtest.Spec{Threads: threads, Cycles: 1, Mark: 1, Gap: 100 * ms}.Observe())
		return r.joules() / r.seconds()
	}
	if second, fourth := watts(2)-watts(1), watts(4)-watts(3); fourth > 0.9*second {
		t.Errorf("the second core adds %.3f W and the fourth %.3f W", second, fourth)
	}
}

func TestCycleThatArrivesAfterItsStartWasPlayed(t *testing.T) {
	seen := simtest.Spec{Threads: 1, Cycles: 1, Mark: time.Second, Gap: 100 * ms}.Observe()
	c := seen.Cycles[0]
	c.Work = nil
	r := begin(t, sim.Options{Board: "pi4"})
	r.Write(recording.Program{Start: simtest.Start, Events: "gctrace"})
	r.Write(seen.Slices)
	r.Write(recording.Load{Start: simtest.Start, End: seen.End})
	must(t, r.Advance(c.Mark.Add(700*ms)))
	r.Write(c)
	r.Write(recording.Exit{At: seen.End})
	must(t, r.Close())
	if !cmp.Equal(r.out.cycles, []recording.Cycle{c}) ||
		!slices.Equal(r.out.warnings, []string{"simulated_late_cycles"}) {
		t.Errorf("cycles %+v, warnings %v", r.out.cycles, r.out.warnings)
	}
	if early, late := r.Truth().CollectorJ(c.Mark, c.Mark.Add(500*ms)), r.collectorJ(); early != 0 || late < 0.3 {
		t.Errorf("the collector drew %v J before it was known, and %v J in all", early, late)
	}
}

func TestStackSamplesMoveToTheBoardsClockAndCores(t *testing.T) {
	seen := simtest.Spec{Threads: 1, Cycles: 1}.Observe()
	c := seen.Cycles[0]
	r := begin(t, sim.Options{Board: "db845c", Policy: "steer:50%"})
	batch := recording.StackSamples{
		{At: c.SweepTermination, Used: ms, CPU: 0, Thread: 100, Stack: []uint32{7}},
		{At: c.MarkTermination, Used: ms, CPU: 3, Thread: 103},
	}
	r.Write(batch)
	batch[0].Stack[0] = 0 // Observers reuse their buffers.
	must(t, seen.Feed(r))
	must(t, r.Close())
	got, played := r.out.stacks, r.out.cycles[0]
	if got[0].At != played.SweepTermination || got[0].Used != ms || got[0].Stack[0] != 7 ||
		got[1].At != played.MarkTermination || got[1].Used <= ms {
		t.Errorf("samples %+v in the cycle %+v", got, played)
	}
	for _, sample := range got {
		if !slices.ContainsFunc(r.out.slices, func(s recording.Slice) bool {
			return s.Thread == sample.Thread && s.CPU == sample.CPU && s.Start < sample.At && sample.At <= s.End
		}) {
			t.Errorf("no slice holds %+v", sample)
		}
	}
}

// The process's CPU clock moves only at the scheduler's ticks, so a load can
// show more time than the host has, and the next one too little.
func TestLateCPUClockLosesNoWork(t *testing.T) {
	seen := simtest.Spec{Threads: 4, Cycles: 3, NoSlices: true}.Observe()
	smooth := play(t, sim.Options{Board: "pi4"}, seen)
	for i := 0; i+9 < len(seen.Loads); i += 2 {
		late := seen.Loads[i].Program / 2
		seen.Loads[i].Program -= late
		seen.Loads[i+1].Program += late
		if i%4 == 0 {
			seen.Loads[i].Program, seen.Loads[i+1].Program = seen.Loads[i+1].Program, seen.Loads[i].Program
		}
	}
	r := play(t, sim.Options{Board: "pi4"}, seen)
	near(t, "energy", r.joules(), smooth.joules(), 0.02)
	if len(r.out.warnings) > 0 {
		t.Errorf("warnings: %v", r.out.warnings)
	}
}

// watcher notes how far the output has fallen behind the observation.
type watcher struct {
	run
	behind time.Duration
}

func (w *watcher) Advance(until recording.Time) error {
	err := w.run.Advance(until)
	w.behind = max(w.behind, until.Sub(w.out.samples[len(w.out.samples)-1].End))
	return err
}

func TestOutputKeepsUpWithTheObservation(t *testing.T) {
	w := &watcher{run: begin(t, sim.Options{Board: "pi4"})}
	must(t, simtest.Spec{Threads: 2, Cycles: 30}.Observe().Feed(w))
	if w.behind > 105*ms || len(w.out.cycles) < 29 || w.out.program.Start != simtest.Start {
		t.Errorf("before Close the output was up to %v behind, with %d of 30 cycles and %+v",
			w.behind, len(w.out.cycles), w.out.program)
	}
}

func TestSameSeedSameRecording(t *testing.T) {
	record := func(seed uint64, keep bool) recording.Samples {
		b, err := sim.New(sim.Options{
			Board: "db845c", Policy: "random:50%", Seed: seed, Start: simtest.Start, KeepTruth: keep, Idle: 50 * ms,
		})
		must(t, err)
		var file bytes.Buffer
		w, err := recording.NewWriter(&file, recording.Header{
			Source: recording.Simulated, Board: b.Describe(), Meter: new(b.Meter()),
		})
		must(t, err)
		b.Begin(w)
		must(t, simtest.Spec{Threads: 3, Duty: 0.5}.Observe().Feed(b))
		must(t, b.Close())
		must(t, w.Close())
		f, err := recording.NewFile(bytes.NewReader(file.Bytes()), int64(file.Len()))
		must(t, err)
		var all recording.Samples
		for batch, err := range recording.Events[recording.Samples](f) {
			must(t, err)
			all = append(all, batch...)
		}
		return all
	}
	if first := record(1, true); len(first) < 1000 || !slices.Equal(first, record(1, false)) ||
		slices.Equal(first, record(2, true)) {
		t.Error("the samples do not depend on the seed alone")
	}
}

func TestHostThatHasJustBooted(t *testing.T) {
	b, err := sim.New(sim.Options{Board: "pi4", Start: 5})
	must(t, err)
	var out output
	b.Begin(&out)
	b.Write(recording.Program{Start: 5})
	b.Write(recording.Exit{At: 1005})
	must(t, b.Close())
	if out.idles[0].Start <= 0 || out.exit.At-out.program.Start != 1000 {
		t.Errorf("idle %+v, program %+v, exit %+v", out.idles, out.program, out.exit)
	}
}

func TestRefusals(t *testing.T) {
	t.Setenv("LEADFOOT_CONFIG_DIR", t.TempDir())
	for _, tc := range []struct{ board, policy, want string }{
		{"sim:pi9", "", "choose from sim:apq8074, sim:db845c, sim:pi4"},
		{"pi5", "", `no simulated board "sim:pi5"`},
		{"pi4,governor=schedutil", "", "use governor=performance"},
		{"pi4,wait=0.3", "", "such as wait=42%"},
		{"pi4,wait=120%", "", "from 0 to 100%"},
		{"pi4,wait=NaN%", "", "from 0 to 100%"},
		{"pi4", "cap:3GHz", "out of range"},
		{"pi4", "steer:900MHz", "share one clock"},
		{"pi4", "slow", "no such policy"},
	} {
		if _, err := sim.New(sim.Options{Board: tc.board, Policy: tc.policy, Start: 1}); err == nil ||
			!strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s with %q: got %v, want %q", tc.board, tc.policy, err, tc.want)
		}
	}
}

func BenchmarkTenSeconds(b *testing.B) {
	seen := simtest.Spec{Threads: 4, Duty: 0.5, Cycles: 100}.Observe()
	for b.Loop() {
		play(b, sim.Options{Board: "pi4", Policy: "cap:900MHz"}, seen)
	}
}
