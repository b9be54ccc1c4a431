package sim_test

import (
	"math"
	"testing"
	"time"

	"leadfoot/harness/internal/sim"
	"leadfoot/harness/internal/sim/simtest"
)

// atTop returns the share of the run that a Pi 4 spent at its top frequency.
func atTop(r run) float64 {
	var top time.Duration
	for i, f := range r.out.clocks {
		end := r.out.exit.At
		if i+1 < len(r.out.clocks) {
			end = min(end, r.out.clocks[i+1].At)
		}
		if f.KHz == 1_500_000 {
			top += max(end.Sub(f.At), 0)
		}
	}
	return top.Seconds() / r.seconds()
}

// mostlyIdle is like the program of the rig's TestRigCapDoesNotRaiseTheClock.
var mostlyIdle = simtest.Spec{Cycles: 75, Mark: 9 * ms, Gap: 391 * ms}

// The rig's kernel does the same, and so judges the simulated one.
func TestBareCapsHoldOndemandAtTheTop(t *testing.T) {
	o := sim.Options{Board: "pi4", Governor: "ondemand", Policy: "cap:900MHz", BareCaps: true}
	if top := atTop(play(t, o, mostlyIdle.Observe())); top < 0.9 {
		t.Errorf("%.2f of the time was at the top", top)
	}
}

func TestCapsDoNotRaiseOndemandsClock(t *testing.T) {
	for name, spec := range map[string]simtest.Spec{
		"idle":     mostlyIdle,
		"frequent": {Cycles: 600, Mark: 2 * ms, Gap: 38 * ms, Jitter: 0.5},
		"light":    {Cycles: 100, Mark: 5 * ms, Gap: 250 * ms, Jitter: 0.5, Threads: 1, Duty: 0.08, Burst: ms},
		"bursts":   {Cycles: 20, Mark: 9 * ms, Gap: 2 * time.Second, Threads: 1, Duty: 0.02, Burst: 50 * ms},
		"busy":     {Cycles: 100, Mark: 9 * ms, Gap: 200 * ms, Threads: 2},
	} {
		seen := spec.Observe()
		o := sim.Options{Board: "pi4", Governor: "ondemand"}
		stock := atTop(play(t, o, seen))
		for _, o.Policy = range []string{"cap:900MHz", "cap:600MHz", "midpoint:600MHz", "random:900MHz"} {
			top := atTop(play(t, o, seen))
			t.Logf("%s: %s %.3f, stock %.3f", name, o.Policy, top, stock)
			if top > stock+0.03 || top < stock-0.15 {
				t.Errorf("%s: %s was at the top for %.2f of the time, and stock for %.2f", name, o.Policy, top, stock)
			}
		}
	}
}

// capped returns the share of the run for which the first domain had a cap.
func capped(r run) float64 {
	var sum time.Duration
	for _, l := range r.out.limits {
		if at := min(l.Applied, r.out.exit.At).Sub(r.out.program.Start); l.Domain == 0 && l.MaxKHz == 0 {
			sum += at
		} else if l.Domain == 0 {
			sum -= at
		}
	}
	return sum.Seconds() / r.seconds()
}

func TestRandomIsCappedForAsLongAsTheCap(t *testing.T) {
	for name, spec := range map[string]simtest.Spec{
		"busy":       {Cycles: 80, Mark: 20 * ms, Gap: 25 * ms, Threads: 3, Jitter: 0.3},
		"one thread": {Cycles: 80, Mark: 10 * ms, Gap: 40 * ms, Threads: 1, Jitter: 0.1},
		"asleep":     {Cycles: 80, Mark: 20 * ms, Gap: 40 * ms, Jitter: 0.1},
	} {
		seen := spec.Observe()
		for _, board := range []string{"apq8074", "apq8074,wait=15%", "apq8074,wait=42%"} {
			for _, clock := range []string{"960MHz", "1497.6MHz"} {
				want, got := capped(play(t, sim.Options{Board: board, Policy: "cap:" + clock}, seen)), 0.0
				for seed := range uint64(2) {
					got += capped(play(t, sim.Options{Board: board, Policy: "random:" + clock, Seed: seed}, seen)) / 2
				}
				t.Logf("%s on %s at %s: the control %.3f, the cap %.3f", name, board, clock, got, want)
				if math.Abs(got/want-1) > 0.05 {
					t.Error("they differ by more than 5%")
				}
			}
		}
	}
}
