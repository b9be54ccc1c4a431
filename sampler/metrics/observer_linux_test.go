package metrics

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
	"leadfoot/sampler"
)

func TestCallsAreCountedExactlyThroughRecursionAndGrowingStacks(t *testing.T) {
	checkCalls(t, subject(t, testtarget.Options{Stripped: true, PIE: true}))
}

func checkCalls(t *testing.T, program string) {
	t.Helper()
	got, own := play(t, program, "calls", "", Request{Files: []string{"testdata/parse.mdl"}})
	if got["parse_calls"] != own["calls"] || own["calls"] < 10_000 || got["parse_time"] <= 0 {
		t.Errorf("measured %v; the program made %d calls", got, own["calls"])
	}
}

func near(t *testing.T, what string, got, least, most int64, tolerance float64) {
	t.Helper()
	t.Logf("%s: %v against the program's own %v to %v",
		what, time.Duration(got), time.Duration(least), time.Duration(most))
	if least <= 0 || float64(got) < (1-tolerance)*float64(least) || float64(got) > (1+tolerance)*float64(most) {
		t.Errorf("%s is off by more than %g%%", what, 100*tolerance)
	}
}

func TestWallTimersSurviveRecursionPanicsAndGoexit(t *testing.T) {
	checkWallTimers(t, subject(t, testtarget.Options{Stripped: true}))
}

func checkWallTimers(t *testing.T, program string) {
	t.Helper()
	got, own := play(t, program, "timers", "", Request{
		Names: []string{"wall_time", "around"}, Foci: []string{"function=main.wait"},
		Files: file(t, `constraint everywhere /Code/* is default;
			resourceList callers is procedure { items { "main.survive" } }
			metric around {
			  constraint everywhere;
			  base is wallTimer {
			    foreach c in callers[0].calls if c.callee == "main.wait" {
			      append preInsn c (* startWallTimer(around) *)
			      append postInsn c (* stopWallTimer(around) *)
			    }
			  }
			}`),
	})
	// A thread can lose its CPU between a probe and the program's reading of the
	// clock, so the program reads it on both sides of the probes.
	near(t, "entry to return", got["wall_time"], own["waited"], own["survived"], 0.02)
	near(t, "around the call", got["around"], own["waited"], own["survived"], 0.02)
}

func TestProcessTimersFollowGoroutinesAcrossThreadsAndLeaveOutWaiting(t *testing.T) {
	checkProcessTimers(t, subject(t, testtarget.Options{Stripped: true}))
}

func checkProcessTimers(t *testing.T, program string) {
	t.Helper()
	before := testenv.Stolen()
	got, own := play(t, program, "cpu", "", Request{
		Names: []string{"cpu_time", "wall_time"}, Foci: []string{"function=main.crunch"},
	})
	// The program's figure also holds the scheduler's own work. The probes' clock
	// also runs during interrupts, and while a hypervisor has taken the CPU.
	near(t, "CPU time", got["cpu_time"], own["cpu"], own["cpu"]+int64(testenv.Stolen()-before), 0.1)
	if slept := int64(8 * 5 * 20 * time.Millisecond); got["wall_time"] < got["cpu_time"]+slept {
		t.Errorf("wall time %d does not exceed CPU time %d by the sleep", got["wall_time"], got["cpu_time"])
	}
}

func TestConstraintsCombineByAnd(t *testing.T) {
	checkConstraints(t, subject(t, testtarget.Options{Stripped: true}))
}

func checkConstraints(t *testing.T, program string) {
	t.Helper()
	got, _ := play(t, program, "focus", "", Request{
		Names: []string{"thousands"},
		Foci: []string{"function=main.handle", "function=main.handle,phase=off", "function=main.handle,phase=mark",
			"function=main.handle,package=main", "function=main.handle,package=bufio", "package=main"},
		Files: file(t, `resourceList allocators is procedure { items { "main.allocate" } }
			metric thousands {
			  constraint inPackage; constraint inFunction; constraint inPhase;
			  base is counter { append preInsn allocators[0].entry constrained (* thousands += $arg[0] / 1000 *) }
			}`),
	})
	delete(got, "thousands")
	if diff := cmp.Diff(map[string]int64{
		"thousands function=main.handle": 10, "thousands function=main.handle,phase=off": 10,
		"thousands function=main.handle,phase=mark":   0,
		"thousands package=main,function=main.handle": 10, "thousands package=bufio,function=main.handle": 0,
		"thousands package=main": 710,
	}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	got, own := play(t, program, "focus", "", Request{
		Names: []string{"calls", "allocated_bytes"},
		Foci:  []string{"function=main.tick,phase=mark", "function=main.tick", "function=main.allocate"},
	})
	if marking := got["calls function=main.tick,phase=mark"]; got["calls function=main.tick"] != own["ticks"] ||
		marking == 0 || marking >= own["ticks"] ||
		got["allocated_bytes function=main.allocate"] != 710_000 {
		t.Errorf("measured %v; the program made %d ticks", got, own["ticks"])
	}
}

func TestSnippetsReadArgumentsResultsAndMemory(t *testing.T) {
	got, _ := play(t, subject(t, testtarget.Options{PIE: true}), "values", "", Request{Files: file(t, `
		resourceList f is procedure { items { "main.divide", "main.sometimes", "main.lock", "main.unlock",
		  "main.first", "main.absent", "main.countDown" }; library true; }
		metric length { base is counter { append preInsn f[0].entry (* length = $arg[1] *) } }
		metric divisor { base is counter { append preInsn f[0].entry (* divisor = int32($arg[2]) *) } }
		metric pointee { base is counter {
		  append preInsn f[0].entry (* pointee = readAddress($arg[3]) + readAddress(8) *) } }
		metric global { base is counter { append preInsn f[0].entry (* global = readSymbol("main.limit") *) } }
		metric results { base is counter { append preInsn f[0].return (* results = $return * 10 - $return[1] *) } }
		metric generic { base is counter { append preInsn f[4].entry (* generic++ *) } }
		metric looping { base is counter { append preInsn f[5].entry (* looping++ *) } }
		metric exits { base is counter { append preInsn $start.entry (* exits = 40 *)
		  append preInsn $exit.entry (* exits += 2 *) } }
		metric order {
		  base is counter {
		    append postInsn f[0].entry (* order = order * 10 + 4 *)
		    append preInsn f[0].entry (* order = order * 10 + 2; order = order * 10 + 3 *)
		    prepend preInsn f[0].entry (* order = 1 *)
		  }
		}
		// The instruction after this call is also where the branch around it leads.
		metric locked { base is counter { foreach c in f[1].calls
		  if (c.callee == "main.lock") append postInsn c (* locked++ *) } }
		metric held {
		  base is wallTimer {
		    append preInsn f[2].entry (* startWallTimer(held); startWallTimer(held); stopWallTimer(held) *)
		    append preInsn f[3].entry (* stopWallTimer(held) *)
		  }
		}`)})
	for name, want := range map[string]int64{
		"length": 17, "divisor": -5, "pointee": 77, "global": 4242, "results": -32, "generic": 2, "exits": 42,
		"order": 1234, "locked": 3, "looping": 12,
	} {
		if got[name] != want {
			t.Errorf("%s is %d, want %d", name, got[name], want)
		}
	}
	if got["held"] < int64(30*time.Millisecond) {
		t.Errorf("three sleeps of 10 ms took %v", time.Duration(got["held"]))
	}
}

func TestAMetricOverItsBudgetIsTakenOut(t *testing.T) {
	needProbes(t)
	s := serve(t, subject(t, testtarget.Options{}), "busy")
	set := load(t, Request{
		Names: []string{"calls"}, Foci: []string{"function=main.parse", "function=main.wait"}, Budget: 0.001,
	})
	o, r := start(t, set, sampler.Target{PID: s.Process.Pid})
	warned := func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return slices.Contains(r.warnings, "metric_removed")
	}
	for deadline := time.Now().Add(time.Minute); !warned() && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	if stop(t, o); !warned() || r.removed != 1 || r.values["calls"] == 0 {
		t.Errorf("%d taken out, warnings %v, values %v", r.removed, r.warnings, r.values)
	}
	s.finish(t)
}

func TestValuesOverTimeTakeBoundedSpace(t *testing.T) {
	var due schedule
	for range 30 * 24 * time.Hour / firstPeriod {
		due.tick()
	}
	if due.recorded < 1000 || due.recorded > 8000 {
		t.Errorf("a month is recorded in %d values", due.recorded)
	}
}
