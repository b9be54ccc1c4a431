package analysis_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/analysis/internal/synthetic"
	"leadfoot/recording"
)

type edit = func(recording.Event) recording.Event

func inTurn(edits ...edit) edit {
	return func(e recording.Event) recording.Event {
		for _, change := range edits {
			e = change(e)
		}
		return e
	}
}

// noiseless analyses the usual run without noise. It also checks that the parts of the cost add up.
func noiseless(t *testing.T, change edit, more ...recording.Event) *analysis.Report {
	t.Helper()
	run := synthetic.Usual()
	run.NoiseW, run.Edit, run.More = 0, change, more
	r := analyze(t, run)
	cost := r.GCCost
	if cost == nil || cost.LowJ > cost.EnergyJ || cost.EnergyJ > cost.HighJ || cost.Method == "" {
		t.Fatalf("the cost is %+v", cost)
	}
	var cycles, processes float64
	for _, c := range r.Cycles {
		cycles += *c.GCCostJ
	}
	for _, p := range r.Processes {
		processes += p.GCCost.EnergyJ
	}
	near(t, "work and delay", new(cost.WorkJ+cost.DelayJ), cost.EnergyJ, 1e-9)
	near(t, "the cost of all processes", &processes, cost.EnergyJ, 1e-9)
	if r.MissedCycles == 0 {
		near(t, "the cost of all cycles", &cycles, cost.EnergyJ, 1e-9)
	}
	return r
}

// onlyMarking is a profile that shows no sweeping and no barriers, so that a cost can be worked out on paper.
var onlyMarking = []recording.Event{
	recording.Profiling{Period: time.Millisecond, Callers: true},
	recording.Location{ID: 1, Frames: []recording.Frame{{Function: "main.main"}}},
	slices.Repeat(recording.StackSamples{{At: at(0), Used: time.Millisecond, Stack: []uint32{1}}}, 100),
}

// assisting makes the application's thread spend half of each mark phase on assists.
var assisting = editing(func(c recording.Cycle) recording.Event {
	c.Work.Assist = c.Work.Background / 2
	return c
})

func TestABatchJobPaysForItsDelay(t *testing.T) {
	run := synthetic.Usual()
	// Marking runs on spare cores, so only the pauses delay the application.
	r := noiseless(t, nil, onlyMarking...)
	near(t, "the delay", &r.GCCost.DelayS, 40*2*synthetic.Pause.Seconds(), 1e-6)
	near(t, "the work", &r.GCCost.WorkJ, 40*run.CollectorJ(), 0.01)
	near(t, "a cycle's CPU time", r.Cycles[7].CPUS, 2*(run.Mark+synthetic.Pause).Seconds(), 1e-6)

	r = noiseless(t, assisting, onlyMarking...)
	delay := 40 * (run.Mark/2 + 2*synthetic.Pause).Seconds()
	near(t, "the delay with assists", &r.GCCost.DelayS, delay, 1e-6)
	near(t, "its energy", &r.GCCost.DelayJ, synthetic.IdleW*delay, 1e-3)
	if r.Origin.Service || *r.Runtime != "go" || len(r.Processes) != 1 || r.Processes[0].Cycles != 40 {
		t.Errorf("service %v, runtime %q, processes %+v", r.Origin.Service, *r.Runtime, r.Processes)
	}
	if typical := noiseless(t, assisting); typical.GCCost.WorkJ <= *typical.CollectorJ {
		t.Errorf("without a profile, the work of %v J has no sweeping and no barriers", typical.GCCost.WorkJ)
	}
}

func TestAServiceCatchesUp(t *testing.T) {
	sleeping := editing(func(s recording.Slices) recording.Event {
		s[0].Start = s[0].Start.Add(15 * time.Millisecond) // Half of the mean time between cycles.
		return s
	})
	r := noiseless(t, inTurn(assisting, sleeping), onlyMarking...)
	// The same run could be a batch job that waits for a disk.
	asBatchJob := r.GCCost.WorkJ + synthetic.IdleW*40*(synthetic.Usual().Mark/2).Seconds()/2
	if c := r.GCCost; c.DelayS != 0 || c.DelayJ != 0 || c.HighJ < asBatchJob || !r.Origin.Service {
		t.Errorf("the cost is %+v, want no delay, and an upper bound of %v J or more", c, asBatchJob)
	}
}

func TestAProgramThatNeverCollectsCostsNothing(t *testing.T) {
	for _, change := range []edit{nil, without[recording.Slices](), without[recording.Idle]()} {
		run := synthetic.Usual()
		run.Cycles, run.Between, run.Edit = 0, time.Second, change
		r := analyze(t, run)
		want := analysis.GCCost{Method: "the collector did no work"}
		if *r.GCCost != want || *r.Processes[0].GCCost != want {
			t.Errorf("the cost is %+v, and that of the process %+v", r.GCCost, r.Processes[0].GCCost)
		}
	}
}

func TestTheCostIsNotKnownWithoutEnergyOrEvents(t *testing.T) {
	unobserved := editing(func(p recording.Program) recording.Event { p.Events = "none"; return p })
	for _, change := range []edit{meterless, inTurn(unobserved, without[recording.Cycle]())} {
		run := synthetic.Usual()
		run.Edit = change
		if r := analyze(t, run); r.GCCost != nil {
			t.Errorf("the cost is %+v", r.GCCost)
		}
	}
}

func TestTheCostsBoundsWidenWhenLittleIsKnown(t *testing.T) {
	best := noiseless(t, assisting).GCCost
	noSlices, noIdle := without[recording.Slices](), without[recording.Idle]()
	for name, c := range map[string]struct {
		change edit
		more   []recording.Event
		method string
	}{
		"no slices":   {noSlices, nil, "the runtime alone"},
		"an import":   {inTurn(noSlices, noIdle), nil, "typical one"},
		"no idle":     {noIdle, nil, "typical one"},
		"totals only": {withMeter(func(m *recording.Meter) { m.TotalsOnly = true }), nil, "mean above idle"},
		"no mark times": {editing(func(c recording.Cycle) recording.Event { c.Work = nil; return c }), nil,
			"guessed"},
		"lost slices": {inTurn(), []recording.Event{recording.Warning{Code: "cpu_use_lost"}}, "the runtime alone"},
		"missed cycles": {editing(func(c recording.Cycle) recording.Event {
			if c.Number%4 == 2 {
				return nil
			}
			return c
		}), nil, "missed cycles"},
	} {
		t.Run(name, func(t *testing.T) {
			got := noiseless(t, inTurn(assisting, c.change), c.more...).GCCost
			holds := got.LowJ <= best.EnergyJ && best.EnergyJ <= got.HighJ
			wider := (got.HighJ-got.LowJ)/got.EnergyJ > (best.HighJ-best.LowJ)/best.EnergyJ
			if !holds || !wider || got.HighJ >= 4*got.EnergyJ || !strings.Contains(got.Method, c.method) {
				t.Errorf("the cost is %+v, and with everything known it is %+v", got, best)
			}
		})
	}
}

func TestMissedCyclesCostNoMoreThanTheRunDrew(t *testing.T) {
	r := noiseless(t, nil, recording.Missed{First: 41, Count: 1000})
	near(t, "the cost", &r.GCCost.EnergyJ, *r.EnergyJ, 1e-9)
}

// Two threads take turns on one core, and one of them marks. The runtime's time for it is then all
// the CPU time that the process had, and twice what the thread had.
func TestWaitingForACoreIsNotCPUTime(t *testing.T) {
	const turn = 2 * time.Millisecond
	run := synthetic.Usual()
	oneWorker := editing(func(c recording.Cycle) recording.Event {
		c.Procs, c.Work.Idle = 2, 0
		return c
	})
	takingTurns := editing(func(s recording.Slices) recording.Event {
		if len(s) == 1 {
			return s
		}
		mark := s[1]
		turns := recording.Slices{{Start: s[0].Start, End: mark.Start, Thread: 1}}
		for n := range run.Mark / turn {
			start := mark.Start.Add(n * turn)
			turns = append(turns, recording.Slice{Start: start, End: start.Add(turn), Thread: int32(2 - n%2)})
		}
		return append(turns, recording.Slice{Start: mark.End, End: s[0].End, Thread: 1})
	})
	r := noiseless(t, inTurn(oneWorker, takingTurns))
	near(t, "a cycle's CPU time", r.Cycles[7].CPUS, (run.Mark/2 + 2*synthetic.Pause).Seconds(), 0.06)
	wantMessage(t, r, "collector_unknown", "waited for a core")
	if r.CollectorJ != nil || !strings.Contains(r.GCCost.Method, "waits for a core") {
		t.Errorf("collector_j is %v, and the cost %+v", r.CollectorJ, r.GCCost)
	}
}

// The usual run's third thread becomes a second process, whose cycles lie within those of the first.
func TestProcessesWhoseCyclesOverlap(t *testing.T) {
	const first, second, quiet = 10, 20, 30
	run, alone := synthetic.Usual(), noiseless(t, nil)
	cycles, err := recording.All[recording.Cycle](run.Record(t))
	if err != nil {
		t.Fatal(err)
	}
	more := []recording.Event{
		recording.Process{Start: at(0), PID: first, Path: "/bin/first"},
		recording.Process{Start: at(1), PID: second, Path: "/bin/second"},
		recording.Process{Start: at(2), PID: quiet, Path: "/bin/quiet"},
		recording.Thread{ID: 1, PID: first}, recording.Thread{ID: 2, PID: first}, recording.Thread{ID: 3, PID: second},
		recording.Missed{PID: second, First: 1, Count: 4},
		recording.Settings{PID: second, At: at(1), GCPercent: 50},
		recording.Settings{PID: quiet, At: at(2), GCPercent: -1},
	}
	for _, c := range cycles {
		c.PID, c.Number, c.Work = second, c.Number+4, &recording.MarkWork{Idle: run.Mark}
		c.SweepTermination, c.End = c.Mark, c.MarkTermination
		more = append(more, c)
	}
	r := noiseless(t, inTurn(
		editing(func(c recording.Cycle) recording.Event { c.PID, c.Work.Idle = first, 0; return c }),
		editing(func(s recording.Sweep) recording.Event { s.PID = first; return s }),
	), more...)

	var counts []int64
	for _, p := range r.Processes {
		counts = append(counts, p.Cycles)
	}
	if !slices.Equal(counts, []int64{40, 44, 0}) || r.MissedCycles != 4 || r.GCSettingsInForce["GOGC"] != "50" {
		t.Fatalf("cycles %v, %d missed, settings %v", counts, r.MissedCycles, r.GCSettingsInForce)
	}
	near(t, "the time during GC", r.DuringGC.DurationS, *alone.DuringGC.DurationS, 1e-9)
	near(t, "the energy during GC", r.DuringGC.EnergyJ, *alone.DuringGC.EnergyJ, 1e-3)
	near(t, "the collector's energy", r.CollectorJ, *alone.CollectorJ, 1e-3)
	var secondJ float64
	for _, c := range r.Cycles {
		cpu := run.Mark
		if *c.PID == first {
			cpu += 2 * synthetic.Pause
		} else {
			secondJ += *c.GCCostJ
		}
		near(t, "a cycle's CPU time", c.CPUS, cpu.Seconds(), 1e-6)
		near(t, "its energy", c.CollectorJ, synthetic.CollectorCoreW*cpu.Seconds(), 0.01)
		if swept := c.Phases.Sweep.DurationS != nil; swept != (*c.PID == first) {
			t.Errorf("cycle %d of process %d has a sweep: %v", c.Number, *c.PID, swept)
		}
	}
	near(t, "the cost with missed cycles", &r.Processes[1].GCCost.EnergyJ, secondJ*44/40, 1e-9)
	if p := r.Processes[2]; p.Program != "/bin/quiet" || p.GCCost.HighJ != 0 {
		t.Errorf("the process without cycles is %+v, and costs %+v", p, p.GCCost)
	}
	writeAll(t, r)
}
