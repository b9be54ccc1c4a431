package cpu

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/perfevent"
	"leadfoot/internal/linux/proc"
	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
	"leadfoot/recording"
	"leadfoot/sampler"
)

// observed is a sink, to be read once the observer has stopped.
type observed struct {
	slices   recording.Slices
	loads    []recording.Load
	counters recording.Counters
	warnings []recording.Warning
}

func (o *observed) Write(e recording.Event) {
	switch e := e.(type) {
	case recording.Slices:
		o.slices = append(o.slices, e...)
	case recording.Load:
		o.loads = append(o.loads, e)
	case recording.Counters:
		o.counters = e
	case recording.Warning:
		o.warnings = append(o.warnings, e)
	}
}

// totals checks the order of slices and loads, and sums each.
func (o *observed) totals(t *testing.T) (sliced, loaded time.Duration) {
	t.Helper()
	free := map[int32]recording.Time{}
	for i, s := range o.slices {
		if s.End <= s.Start || s.Start < free[s.CPU] || i > 0 && s.Start < o.slices[i-1].Start {
			t.Fatalf("slice %d is out of order or overlaps: %+v", i, s)
		}
		free[s.CPU] = s.End
		sliced += s.End.Sub(s.Start)
	}
	for i, l := range o.loads {
		if l.End <= l.Start || l.Program < 0 || l.Others < 0 || i > 0 && l.Start != o.loads[i-1].End {
			t.Fatalf("load %d is negative or does not touch the one before: %+v", i, l)
		}
		loaded += l.Program
	}
	return sliced, loaded
}

func (o *observed) needPerf(t *testing.T) {
	t.Helper()
	if len(o.warnings) > 0 && o.warnings[0].Code == "cpu_use_coarse" {
		testenv.Unavailable(t, o.warnings[0].Message)
	}
}

// observe runs a command to its end, and returns the CPU time of it and its children.
func observe(tb testing.TB, open opener, command ...string) (*observed, time.Duration) {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), command[0], command[1:]...)
	var got observed
	var o *Observer
	testtarget.RunHeld(tb, cmd, func(pid int) {
		var err error
		if o, err = start(&got, open, sampler.Target{PID: pid, Held: true}); err != nil {
			tb.Fatal(err)
		}
	})
	// A turn left open by the exit would grow meanwhile.
	ended := mono.Now()
	for o.Settled() < ended.Add(20*time.Millisecond) {
		time.Sleep(5 * time.Millisecond)
	}
	if err := errors.Join(o.Stop(), cmd.Wait()); err != nil {
		tb.Fatal(err)
	}
	for _, s := range got.slices {
		if s.End > ended {
			tb.Errorf("slice %+v outlasts the process, which ended by %d", s, ended)
		}
	}
	return &got, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

// within requires got to lie between a share of least and a share of most. Slices
// are longer than CPU time by what a hypervisor took away, which sets the two apart.
func within(t *testing.T, what string, got, least, most time.Duration, low, high float64) {
	t.Helper()
	if float64(got) < low*float64(least) || float64(got) > high*float64(most) {
		t.Errorf("%s hold %v of the program's %v to %v", what, got, least, most)
	} else {
		t.Logf("%s hold %v of the program's %v to %v", what, got, least, most)
	}
}

func TestHeldProgram(t *testing.T) {
	if testing.Short() {
		t.Skip("it observes a real program for seconds")
	}
	churn := testtarget.Churn(t, testtarget.Options{})
	t.Run("slices add up to its CPU time", func(t *testing.T) {
		before := testenv.Stolen()
		got, used := observe(t, perfevent.Open, churn, "-cycles=50")
		got.needPerf(t)
		sliced, loaded := got.totals(t)
		within(t, "slices", sliced, used, used+testenv.Stolen()-before, 0.9, 1.5)
		within(t, "loads", loaded, used, used, 0.95, 1.01)
		if got.counters.Migrations == nil || len(got.warnings) > 0 {
			t.Errorf("counters %+v, warnings %v", got.counters, got.warnings)
		}
	})
	t.Run("children count too", func(t *testing.T) {
		before := testenv.Stolen()
		got, used := observe(t, perfevent.Open, "/bin/sh", "-c", churn+" -cycles=50; true")
		got.needPerf(t)
		sliced, loaded := got.totals(t)
		within(t, "slices", sliced, used, used+testenv.Stolen()-before, 0.9, 1.5)
		within(t, "loads", loaded, used, used+testenv.Stolen()-before, 0.9, 1.5)
	})
	t.Run("without perf", func(t *testing.T) {
		refuse := func(int, perfevent.Spec) (*perfevent.Set, error) { return nil, errors.New("the reason") }
		got, used := observe(t, refuse, churn, "-cycles=50")
		sliced, loaded := got.totals(t)
		within(t, "loads", loaded, used, used, 0.95, 1.01)
		if sliced != 0 || got.counters != (recording.Counters{}) {
			t.Errorf("slices of %v and counters %+v came from nowhere", sliced, got.counters)
		}
		if !slices.ContainsFunc(got.loads[:len(got.loads)-1],
			func(l recording.Load) bool { return l.End.Sub(l.Start) < sampler.Interval/2 }) {
			t.Errorf("no load is short: %+v", got.loads)
		}
		if len(got.warnings) != 1 || !strings.HasSuffix(got.warnings[0].Message, "the reason") {
			t.Errorf("warnings: %v", got.warnings)
		}
	})
}

// spinner starts a process whose one thread never waits.
func spinner(t *testing.T) sampler.Target {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", "while :; do :; done")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // The context has killed it.
	spin(t, cmd.Process.Pid, 2)
	return sampler.Target{PID: cmd.Process.Pid}
}

// spin waits until the process has used so many more ticks of CPU time.
func spin(t *testing.T, pid int, ticks uint64) {
	t.Helper()
	before, _ := proc.Process(pid).ThreadStat(pid)
	want := before.UserTicks + before.SystemTicks + ticks
	for now := before; now.UserTicks+now.SystemTicks < want; time.Sleep(20 * time.Millisecond) {
		var ok bool
		if now, ok = proc.Process(pid).ThreadStat(pid); !ok {
			t.Fatal("the process has ended")
		}
	}
}

// outspinSteal spins for 15 ticks more than a hypervisor takes meanwhile, which
// it returns.
func outspinSteal(t *testing.T, pid int) (stolen time.Duration) {
	t.Helper()
	before := testenv.Stolen()
	spin(t, pid, 15)
	for spun := time.Duration(0); ; spun += 5 * statTick {
		if stolen = testenv.Stolen() - before; spun >= stolen {
			return stolen
		}
		if spun > 20*time.Second {
			testenv.Unavailable(t, "a hypervisor takes more time than it leaves a busy process")
		}
		spin(t, pid, 5)
	}
}

func TestRunningProgram(t *testing.T) {
	target := spinner(t)
	var got observed
	before := testenv.Stolen()
	o, err := Start(&got, target)
	if err != nil {
		t.Fatal(err)
	}
	// Loads also hold what the program used while the perf events were opened.
	began, _ := proc.Process(target.PID).CPUTime()
	spin(t, target.PID, 30)
	ended, _ := proc.Process(target.PID).CPUTime()
	if err := o.Stop(); err != nil {
		t.Fatal(err)
	}
	got.needPerf(t)
	sliced, loaded := got.totals(t)
	within(t, "slices", sliced, ended-began, loaded+testenv.Stolen()-before, 0.9, 1.5)
	total, _ := proc.Process(target.PID).CPUTime()
	within(t, "loads", loaded, ended-began, total, 1, 1)
}

func TestThreadThatNeverSwitches(t *testing.T) {
	target := spinner(t)
	var got observed
	// A set without rings is one in which no record ever arrives.
	const start = recording.Time(1000)
	process := proc.Process(target.PID)
	state, _ := process.ThreadStat(target.PID)
	s := switches{process: process, sink: &got, set: &perfevent.Set{}, turns: newTurns(start, 4096),
		silent: map[int32]proc.Stat{int32(target.PID): state}, owners: map[int32]int32{}}
	spin(t, target.PID, 2)
	for _, until := range []recording.Time{start + 10, start + 20} {
		batch, _ := s.flush(until)
		got.Write(batch)
	}
	if sliced, _ := got.totals(t); sliced != 20 || len(got.slices) != 2 {
		t.Errorf("got %+v", got.slices)
	}
}

func TestFirstTurnOfAThreadThatMoves(t *testing.T) {
	s := switches{
		sink: &observed{}, owners: map[int32]int32{}, turns: newTurns(100, 2), unseen: map[int]bool{0: true, 1: true},
	}
	// Events are opened thread by thread, so another's may have begun earlier.
	s.apply(1, perfevent.Record{Type: unix.PERF_RECORD_SWITCH, Thread: 6, Time: 80})
	s.apply(1, perfevent.Record{Type: unix.PERF_RECORD_SWITCH, Misc: unix.PERF_RECORD_MISC_SWITCH_OUT,
		Thread: 6, Time: 90})
	// Rings are read one after the other, so the later turn comes first.
	s.apply(0, perfevent.Record{Type: unix.PERF_RECORD_SWITCH, Thread: 7, Time: 160})
	s.apply(1, perfevent.Record{Type: unix.PERF_RECORD_SWITCH, Misc: unix.PERF_RECORD_MISC_SWITCH_OUT,
		Thread: 7, Time: 150})
	want := recording.Slices{{Start: 100, End: 150, CPU: 1, Thread: 7}, {Start: 160, End: 200, CPU: 0, Thread: 7}}
	if diff := cmp.Diff(want, s.turns.take(200)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTurns(t *testing.T) {
	turns := newTurns(100, 2)
	take := func(until recording.Time, want ...recording.Slice) {
		t.Helper()
		if diff := cmp.Diff(recording.Slices(want), turns.take(until)); diff != "" {
			t.Errorf("until %d (-want +got):\n%s", until, diff)
		}
	}
	turns.enter(0, 7, 120)
	turns.leave(0, 130)
	turns.enter(0, 8, 205)
	turns.leave(0, 210)
	turns.enter(1, 8, 110)
	turns.leave(1, 140)
	turns.enter(1, 7, 150)
	take(200,
		recording.Slice{Start: 110, End: 140, CPU: 1, Thread: 8},
		recording.Slice{Start: 120, End: 130, CPU: 0, Thread: 7},
		recording.Slice{Start: 150, End: 200, CPU: 1, Thread: 7})
	turns.leave(1, 199) // published after the cut
	turns.enter(1, 9, 199)
	take(300,
		recording.Slice{Start: 200, End: 300, CPU: 1, Thread: 9},
		recording.Slice{Start: 205, End: 210, CPU: 0, Thread: 8})
	if turns.migrations != 2 {
		t.Errorf("%d migrations, want 2", turns.migrations)
	}
}

// Timers stand in for the hardware's counters, which few test machines have.
func TestCountersCoverOnlyCollections(t *testing.T) {
	const cycleNS, instructionNS = 250_000, 500_000
	open := func(pid int, spec perfevent.Spec) (*perfevent.Set, error) {
		if a := &spec.Attrs[0]; a.Type == unix.PERF_TYPE_HARDWARE {
			a.Sample = map[uint64]uint64{unix.PERF_COUNT_HW_CPU_CYCLES: cycleNS,
				unix.PERF_COUNT_HW_INSTRUCTIONS: instructionNS}[a.Config]
			a.Type, a.Config, spec.RingBytes = unix.PERF_TYPE_SOFTWARE, unix.PERF_COUNT_SW_CPU_CLOCK, 128<<10
		}
		return perfevent.Open(pid, spec)
	}
	target := spinner(t)
	var got observed
	o, err := start(&got, open, target)
	if err != nil {
		t.Fatal(err)
	}
	spin(t, target.PID, 15)
	cycle := recording.Cycle{SweepTermination: mono.Now()}
	stolen := outspinSteal(t, target.PID)
	cycle.End = mono.Now()
	spin(t, target.PID, 15)
	o.Collected(cycle)
	if err := o.Stop(); err != nil {
		t.Fatal(err)
	}
	got.needPerf(t)
	if got.counters.MarkCycles == nil {
		t.Fatal("the counters are not known")
	}
	var inside time.Duration
	for _, s := range got.slices {
		inside += max(0, min(s.End, cycle.End).Sub(max(s.Start, cycle.SweepTermination)))
	}
	running := inside - stolen
	within(t, "cycles", time.Duration(*got.counters.MarkCycles/countPeriod*cycleNS), running, inside, 0.6, 1.1)
	within(t, "instructions", time.Duration(*got.counters.MarkInstructions/countPeriod*instructionNS), running,
		inside, 0.6, 1.1)
}

func TestOthersIncludeAnotherProcess(t *testing.T) {
	other := spinner(t)
	var got observed
	l, err := newLoads(&got)
	if err != nil || l.add(os.Getpid()) != nil {
		t.Fatal(err)
	}
	outspinSteal(t, other.PID) // The kernel counts time stolen from an idle CPU both as idle and as stolen.
	l.read(mono.Now())
	l.flush(0)
	if err := l.machine.close(); err != nil {
		t.Error(err)
	}
	load := got.loads[0]
	if most := load.End.Sub(load.Start) * time.Duration(l.machine.cpus); load.Others < 10*statTick ||
		load.Others > most {
		t.Errorf("others used %v while one of them used 150ms; the machine had %v", load.Others, most)
	}
}

func TestParseStat(t *testing.T) {
	rest, cpus, err := parseStat([]byte("cpu  1 2 3 400 50 6 7 8 0 0\ncpu0 1\ncpu2 1\nintr 5\n"))
	if rest != 4580*time.Millisecond || cpus != 2 || err != nil {
		t.Errorf("got %v, %d, %v", rest, cpus, err)
	}
	if _, _, err := parseStat(nil); err == nil {
		t.Error("an empty file was accepted")
	}
}

// BenchmarkObserver reports the share of a core that observing churn takes.
func BenchmarkObserver(b *testing.B) {
	churn := testtarget.Churn(b, testtarget.Options{})
	refuse := func(int, perfevent.Spec) (*perfevent.Set, error) { return nil, os.ErrPermission }
	for name, open := range map[string]opener{"perf": perfevent.Open, "clock": refuse} {
		b.Run(name, func(b *testing.B) {
			own := func() float64 {
				var ts unix.Timespec
				_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &ts) // This clock always exists.
				return time.Duration(ts.Nano()).Seconds()
			}
			before := own()
			for b.Loop() {
				observe(b, open, churn, "-duration=3s")
			}
			b.ReportMetric(100*(own()-before)/b.Elapsed().Seconds(), "%core")
		})
	}
}
