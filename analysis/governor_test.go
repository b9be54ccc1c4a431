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

// capped is a run whose policy asks for kHz in each cycle. The clock follows
// after delay, unless that is negative.
func capped(t *testing.T, kHz int, delay time.Duration) synthetic.Run {
	t.Helper()
	run := synthetic.Usual()
	cycles, err := recording.All[recording.Cycle](run.Record(t))
	if err != nil {
		t.Fatal(err)
	}
	run.Edit = editing(func(h recording.Header) recording.Event { h.Policy = "cap:950MHz"; return h })
	run.More = []recording.Event{
		recording.Governed{Policy: "cap", Actuator: "ceiling", KHz: map[int]int{0: kHz}},
		recording.Frequency{At: at(-time.Second), KHz: 1_500_000, Polled: true},
	}
	for _, c := range cycles {
		set := recording.Limit{MaxKHz: kHz, Asked: c.SweepTermination,
			Written: c.SweepTermination.Add(50 * time.Microsecond)}
		if delay >= 0 {
			set.Applied = c.SweepTermination.Add(delay)
			run.More = append(run.More, recording.Frequency{At: set.Applied, KHz: kHz},
				recording.Frequency{At: c.End, KHz: 1_500_000})
		}
		run.More = append(run.More, set, recording.Limit{Asked: c.End, Written: c.End})
	}
	return run
}

func TestGovernor(t *testing.T) {
	r := analyze(t, capped(t, 900_000, 2*time.Millisecond+synthetic.Pause))
	g, d := r.Governor, r.Governor.Domains[0]
	near(t, "marking capped", g.MarkCappedShare, 0.9, 1e-9)
	near(t, "delay of the write", &g.WriteDelay.P99S, 50e-6, 1e-9)
	near(t, "time at the cap", &d.Frequencies[0].DurationS, 40*0.0181, 1e-9)
	near(t, "time at any frequency", new(d.Frequencies[0].DurationS+d.Frequencies[1].DurationS), r.DurationS, 1e-9)
	if d.Polled || slices.ContainsFunc(r.Warnings, func(w recording.Warning) bool {
		return strings.HasPrefix(w.Code, "policy")
	}) {
		t.Errorf("%+v, %v", d, r.Warnings)
	}
	const want = "Policy cap:950MHz (900 MHz) set 40 limits, applied after 2.10 ms (p99 2.10 ms), " +
		"and held for 90% of marking. " +
		"It slowed the application's cores too. Clock: 64% at 1500 MHz, 36% at 900 MHz; 80 transitions"
	if got := textOf(t, r, analysis.TextOptions{}); !strings.Contains(strings.Join(strings.Fields(got), " "), want) {
		t.Errorf("no %q in\n%s", want, got)
	}
}

// The kernel reports every change of clock, and the firmware makes none.
func TestIgnoredCapIsNotSaidToHaveHeld(t *testing.T) {
	for code, want := range map[string]string{
		"limit_ignored": "set 40 limits, but the clock did not obey.",
		"clock_differs": "100% of marking by the kernel's account, but the firmware measured another clock.",
	} {
		run := capped(t, 900_000, 0)
		run.More = append(run.More, recording.Warning{Code: code, Message: "the clock stayed at 1500 MHz"})
		r := analyze(t, run)
		got := strings.Join(strings.Fields(textOf(t, r, analysis.TextOptions{})), " ")
		if !strings.Contains(got, want) || strings.Contains(got, "It slowed") {
			t.Errorf("%s: want %q in\n%s", code, want, got)
		}
		g := r.Governor
		claims := g.MarkCappedShare != nil || g.MarkKHz != nil || g.ApplyDelay != nil || g.SlowedApplication
		if code == "limit_ignored" && (claims || strings.Contains(got, "ran at 900 MHz")) {
			t.Errorf("got %+v, and\n%s", g, got)
		}
	}
}

func TestPolicyIsNeverIdleInSilence(t *testing.T) {
	wantMessage(t, analyze(t, capped(t, 900_000, -1)), "policy_idle", "the clock never followed")
	wantMessage(t, analyze(t, capped(t, 1_500_000, 0)), "policy_idle", "within the policy's limits anyway")
	wantMessage(t, analyze(t, capped(t, 900_000, 15*time.Millisecond+synthetic.Pause)), "policy_late",
		"only 25% of marking")
	run := capped(t, 900_000, 0)
	run.More = run.More[:2]
	wantMessage(t, analyze(t, run), "policy_idle", "never set a limit")
}

func TestLimitThatTheClockNeverReaches(t *testing.T) {
	for _, c := range []struct {
		clock, floor, ceiling int
	}{{600_000, 0, 900_000}, {1_500_000, 1_500_000, 0}} {
		run := capped(t, 900_000, -1)
		run.More = append(run.More[:1], recording.Frequency{At: at(-time.Second), KHz: c.clock},
			recording.Limit{MinKHz: c.floor, MaxKHz: c.ceiling, Asked: at(0), Written: at(0)})
		r := analyze(t, run)
		if wantMessage(t, r, "policy_idle", "anyway"); r.Governor.SlowedApplication {
			t.Error("the application is said to have been slowed")
		}
	}
}

func TestClockOfMarkingAndTimeOfTheLift(t *testing.T) {
	run := capped(t, 900_000, 2*time.Millisecond+synthetic.Pause)
	for i, e := range run.More[2:] {
		if f, ok := e.(recording.Frequency); ok && f.KHz == 1_500_000 {
			run.More[2+i] = recording.Frequency{At: f.At.Add(3 * time.Millisecond), KHz: f.KHz}
		}
	}
	r := analyze(t, run)
	near(t, "the clock of marking", r.Governor.MarkKHz, 0.1*1_500_000+0.9*900_000, 1e-9)
	near(t, "the lift", &r.Governor.LiftDelay.MedianS, 0.003, 1e-9)
	const want = "Marking ran at 960 MHz on average. Lifting a cap took 3.00 ms"
	if got := textOf(t, r, analysis.TextOptions{}); !strings.Contains(got, want) {
		t.Errorf("no %q in\n%s", want, got)
	}
	if share := *r.Governor.BelowCapShare; share != 0 {
		t.Errorf("the clock is said to have been below the cap for %v of the time", share)
	}
}

func TestCapAboveTheBoardsOwnChoice(t *testing.T) {
	run := capped(t, 900_000, 0)
	// After the first 10 of the 40 cycles, the kernel keeps to 600 MHz.
	for i, e := range run.More[2+4*10:] {
		if f, ok := e.(recording.Frequency); ok {
			run.More[2+4*10+i] = recording.Frequency{At: f.At, KHz: 600_000}
		}
	}
	wantMessage(t, analyze(t, run), "cap_above_clock", "for 75% of the capped time")
}
