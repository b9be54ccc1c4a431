package analysis_test

import (
	"bytes"
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/analysis/internal/synthetic"
	"leadfoot/recording"
)

// jvmRun is the usual run with each cycle as one pause, of which every fourth is a full one.
func jvmRun(more ...recording.Event) synthetic.Run {
	run := synthetic.Usual()
	run.NoiseW, run.More = 0, append(more, recording.Settings{Collector: "G1", MaxHeapBytes: 1 << 30})
	run.Edit = inTurn(
		editing(func(p recording.Program) recording.Event {
			return recording.Program{Start: p.Start, Runtime: "hotspot", RuntimeVersion: "Java 17", Events: "watch"}
		}),
		editing(func(c recording.Cycle) recording.Event {
			pause := recording.Pause("young", c.Start(), c.End)
			if pause.Number = c.Number; c.Number%4 == 0 {
				pause.Kind = "full"
			}
			pause.After = &recording.HeapAfter{UsedBytes: c.Number << 20, CapacityBytes: 64 << 20}
			return pause
		}),
		editing(func(recording.Sweep) recording.Event { return nil }))
	return run
}

func TestAPauseCostsAllThatTheBoardDrewInIt(t *testing.T) {
	run := jvmRun()
	r := analyze(t, run)
	length := (run.Mark + 2*synthetic.Pause).Seconds()
	near(t, "the delay", &r.GCCost.DelayS, 40*length, 1e-6)
	near(t, "the cost", &r.GCCost.EnergyJ, 40*run.CycleJ(), 0.01)
	if len(r.Kinds) != 2 || *r.Runtime != "hotspot" || r.Phases.Mark.DurationS != nil || r.Concurrent != nil {
		t.Fatalf("the kinds are %+v, and the phases %+v", r.Kinds, r.Phases)
	}
	for i, count := range []float64{30, 10} {
		k := r.Kinds[i]
		near(t, k.Kind+": the count", new(float64(k.Cycles)), count, 0)
		near(t, k.Kind+": the time", k.DurationS, count*length, 1e-6)
		near(t, k.Kind+": the energy", k.EnergyJ, count*run.CycleJ(), 0.01)
		near(t, k.Kind+": the cost", k.GCCostJ, count*run.CycleJ(), 0.01)
	}
	s := r.Split
	near(t, "the split", new(s.IdleJ+s.ApplicationJ+s.PauseJ+s.OtherJ), *r.EnergyJ, 1e-9)
}

func TestWorkBetweenPausesAddsToTheCost(t *testing.T) {
	const cpu, waited = 80 * time.Millisecond, 10 * time.Millisecond
	without := analyze(t, jvmRun())
	work := recording.Concurrent{Start: at(0), End: at(100 * time.Millisecond), CPU: cpu, Waited: waited}
	r := analyze(t, jvmRun(work))
	want := synthetic.CoreW*cpu.Seconds() + synthetic.IdleW*waited.Seconds()
	near(t, "its CPU time", &r.Concurrent.CPUS, cpu.Seconds(), 1e-9)
	near(t, "its cost", r.Concurrent.GCCostJ, want, 0.02)
	near(t, "what it adds", new(r.GCCost.EnergyJ-without.GCCost.EnergyJ), want, 0.02)
}

func TestMissedPausesCostByTheirLength(t *testing.T) {
	without := analyze(t, jvmRun())
	length := synthetic.Usual().Mark + 2*synthetic.Pause
	r := analyze(t, jvmRun(recording.Missed{First: 41, Count: 20, Paused: 2 * length}))
	near(t, "the cost", &r.GCCost.EnergyJ, without.GCCost.EnergyJ*42/40, 1e-6)
}

func TestAJVMsReportsHaveNoneOfGosWords(t *testing.T) {
	r := analyze(t, jvmRun(recording.Concurrent{Start: at(0), End: at(time.Second), CPU: time.Millisecond}))
	var text, others bytes.Buffer
	err := errors.Join(r.WriteText(&text, analysis.TextOptions{}), r.WriteHTML(&others), r.WritePerfetto(&others))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"-Xms128m -Xmx128m", "Java 17", "java-gc=G1 java-heap=1g", "30 young pauses", "10 full pauses",
		"between pauses",
	} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("the text lacks %q:\n%s", want, &text)
		}
	}
	shown := regexp.MustCompile(`(?s)<script.*?</script>|<style.*?</style>`).ReplaceAllString(others.String(), "")
	goWords := regexp.MustCompile(`(?i).{0,40}(GOGC|\bGo\b|\bmark(ing)?\b|assist|sweep).{0,40}`)
	if found := goWords.FindAllString(text.String()+shown, -1); found != nil {
		t.Errorf("the reports say %q", found)
	}
}
