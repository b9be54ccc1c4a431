package sim_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"leadfoot/harness/internal/sim"
	"leadfoot/harness/internal/sim/simtest"
	"leadfoot/internal/boardfile"
	"leadfoot/recording"
)

// paperModel has four cores at 1 or 2 GHz that switch at once. Half of the
// collector's time waits on memory, so marking takes 1.5 times as long at
// 1 GHz, and the application takes twice as long.
func paperModel(idleW float64, core boardfile.Curve) *boardfile.Model {
	value := func(v float64) boardfile.Coefficient { return boardfile.Coefficient{Value: v} }
	return &boardfile.Model{
		Rail: "paper", Volts: value(5), IdleW: value(idleW), CollectorPower: value(1), CollectorWait: value(0.5),
		Clusters: []boardfile.Cluster{{
			CPUs: []int{0, 1, 2, 3}, StepsKHz: []int{1e6, 2e6}, WorkPerClock: value(1), Core: core,
		}},
	}
}

// Two application threads run for 11 gaps of 100 ms, and beside two workers for
// 10 cycles of 100 ms: 2.1 s, with 2.2 core-seconds between cycles and 4 in
// them. At 1 GHz the cycles take (2 + 1.5) / 2 = 1.75 times as long, so the run
// takes 2.85 s, and they hold 7 core-seconds, 3 of them the collector's.
func TestAnswersWorkedOutOnPaper(t *testing.T) {
	seen := simtest.Spec{Cycles: 10, Threads: 2, Workers: 2, Mark: 100 * ms, Gap: 100 * ms}.Observe()
	type answer struct{ seconds, joules, collectorJ float64 }
	for name, tc := range map[string]struct {
		model      *boardfile.Model
		stock, cap answer
	}{
		// A core draws 2 W at 2 GHz and 0.25 W at 1 GHz.
		"the cap saves": {
			paperModel(0.5, boardfile.Curve{WPerGHz3: 0.25}),
			answer{2.1, 0.5*2.1 + 2*6.2, 2 * 2}, answer{2.85, 0.5*2.85 + 2*2.2 + 0.25*7, 0.25 * 3},
		},
		// A core draws 1 W at 2 GHz and 0.5 W at 1 GHz.
		"the cap costs": {
			paperModel(4, boardfile.Curve{WPerGHz: 0.5}),
			answer{2.1, 4*2.1 + 1*6.2, 1 * 2}, answer{2.85, 4*2.85 + 1*2.2 + 0.5*7, 0.5 * 3},
		},
	} {
		for policy, want := range map[string]answer{"stock": tc.stock, "cap:1GHz": tc.cap} {
			t.Run(name+"/"+policy, func(t *testing.T) {
				r := play(t, sim.Options{Board: "paper", Model: tc.model, Policy: policy}, seen)
				read := r.meanWatts(r.out.program.Start, r.out.exit.At) * r.seconds()
				t.Logf("%.4f s, %.4f J (metered %.4f J), collector %.4f J; on paper %+v",
					r.seconds(), r.joules(), read, r.collectorJ(), want)
				near(t, "time", r.seconds(), want.seconds, 0.01)
				near(t, "energy", r.joules(), want.joules, 0.01)
				near(t, "metered energy", read, want.joules, 0.01)
				near(t, "the collector's energy", r.collectorJ(), want.collectorJ, 0.01)
			})
		}
	}
}

func TestEveryPolicyOnEveryBoard(t *testing.T) {
	seen := simtest.Spec{Threads: 3, Duty: 0.6, Jitter: 0.5, Assist: 0.1, Cycles: 8}.Observe()
	for _, board := range []string{"pi4", "db845c", "apq8074"} {
		for _, policy := range []string{
			"cap:60%", "cap:60%,via=userspace", "midpoint:50%",
			"steer:50%", "adaptive:10%", "boost", "always:60%", "random:60%",
		} {
			if board == "pi4" && policy == "steer:50%" {
				continue
			}
			t.Run(board+"/"+policy, func(t *testing.T) {
				o := sim.Options{Board: board}
				if policy == "boost" {
					// A Pi's ondemand holds this busy program at the top by itself.
					o.Governor = map[bool]string{false: "ondemand", true: "powersave"}[board == "pi4"]
				}
				stock := play(t, o, seen)
				o.Policy = policy
				r := play(t, o, seen)
				r.checkOrder(t)
				if slower := r.seconds() > stock.seconds(); slower == (policy == "boost") ||
					r.seconds() == stock.seconds() {
					t.Errorf("the run took %v s, and %v s without the policy", r.seconds(), stock.seconds())
				}
				if !slices.Equal(r.out.warnings, []string{"simulated_policy"}) {
					t.Errorf("warnings: %v", r.out.warnings)
				}
				if last := r.out.limits[len(r.out.limits)-1]; last.MinKHz != 0 || last.MaxKHz != 0 {
					t.Errorf("the board was left with %+v", last)
				}
			})
		}
	}
}

func TestCapLandsAfterTheTransitionDelay(t *testing.T) {
	const delay = 355 * time.Microsecond
	seen := simtest.Spec{Cycles: 3}.Observe()
	r := play(t, sim.Options{Board: "pi4", Policy: "cap:950MHz"}, seen)
	want := []recording.Frequency{r.out.clocks[0]}
	for i, c := range r.out.cycles {
		want = append(want, recording.Frequency{
			At: c.SweepTermination.Add(delay), KHz: 900_000,
		}, recording.Frequency{At: c.End.Add(delay), KHz: 1_500_000})
		if l := r.out.limits[2*i]; l.Cycle != c.Number || l.Asked != c.SweepTermination ||
			l.Applied != l.Asked.Add(delay) || l.MaxKHz != 900_000 {
			t.Errorf("cycle %+v has the limit %+v", c, l)
		}
		near(t, "the worker's time", c.Work.Background.Seconds(), c.MarkTermination.Sub(c.Mark).Seconds(), 1e-6)
	}
	if !slices.Equal(r.out.clocks, want) {
		t.Errorf("got %v, want %v", r.out.clocks, want)
	}
}

func TestWaitingShareSetsHowMarkingStretches(t *testing.T) {
	seen := simtest.Spec{Cycles: 1}.Observe()
	for wait, o := range map[float64]sim.Options{
		0.285: {Board: "pi4"},
		0.15:  {Board: "pi4", CollectorWait: new(sim.LeastCollectorWait)},
		0.42:  {Board: "pi4,wait=42%"},
	} {
		o.Policy = "always:600MHz"
		r := play(t, o, seen)
		c := r.out.cycles[0]
		near(t, fmt.Sprint("marking at ", wait), c.MarkTermination.Sub(c.Mark).Seconds(),
			0.020*(wait+(1-wait)*1500/600), 1e-6)
		if gap := c.SweepTermination.Sub(r.out.program.Start); gap != 80*ms {
			t.Errorf("80 ms of sleep became %v", gap)
		}
	}
}

func TestSteerKeepsTheWorkerOnTheCappedDomain(t *testing.T) {
	r := play(t, sim.Options{Board: "db845c", Policy: "steer:50%"}, simtest.Spec{Threads: 2, Cycles: 3}.Observe())
	var little, marking time.Duration
	for _, s := range r.out.slices {
		if s.CPU < 4 {
			little += s.End.Sub(s.Start)
		}
	}
	for _, c := range r.out.cycles {
		marking += c.MarkTermination.Sub(c.Mark)
	}
	if little != marking {
		t.Errorf("little cores ran for %v, and marking took %v", little, marking)
	}
	for _, l := range r.out.limits {
		if l.Domain != 0 {
			t.Errorf("the other domain was limited: %+v", l)
		}
	}
}

func TestCapThroughSweep(t *testing.T) {
	seen := simtest.Spec{Threads: 1, Cycles: 1}.Observe()
	r := begin(t, sim.Options{Board: "pi4", Policy: "cap:600MHz,sweep"})
	r.Write(recording.Sweep{Number: 1, End: seen.Cycles[0].End.Add(10 * ms)})
	must(t, seen.Feed(r))
	must(t, r.Close())
	swept := r.out.sweeps[0].End
	near(t, "the sweep", swept.Sub(r.out.cycles[0].End).Seconds(), 0.010*(0.063+0.937*2.5), 1e-6)
	if len(r.out.limits) != 2 || r.out.limits[1].Asked != swept {
		t.Errorf("sweep ended at %v; limits %+v", swept, r.out.limits)
	}
}

func TestOnlyTheCeilingHasTheKernelsGovernorBeneathIt(t *testing.T) {
	seen := simtest.Spec{Threads: 1, Duty: 0.1, Cycles: 2}.Observe()
	for policy, lowest := range map[string]int{"cap:1.2GHz": 600_000, "cap:1.2GHz,via=userspace": 1_200_000} {
		r := play(t, sim.Options{Board: "pi4,governor=ondemand", Policy: policy}, seen)
		if got := slices.MinFunc(r.out.clocks, func(a, b recording.Frequency) int {
			return a.KHz - b.KHz
		}); got.KHz != lowest {
			t.Errorf("%s: the lowest clock is %d kHz, want %d", policy, got.KHz, lowest)
		}
	}
}

func TestPolicyThatCannotActSaysSo(t *testing.T) {
	seen := simtest.Spec{Procs: 2, Threads: 1, Cycles: 2}.Observe()
	for _, o := range []sim.Options{{Board: "pi4", Policy: "boost"}, {Board: "apq8074", Policy: "steer:50%"}} {
		if r := play(t, o, seen); !slices.Equal(r.out.warnings, []string{"simulated_policy", "policy_idle"}) {
			t.Errorf("%s: warnings %v", o.Policy, r.out.warnings)
		}
	}
}

// checkAdaptive plays seeded workloads with and without adaptive:5%, at both
// ends of the waiting share and with none, where a cap costs the most time.
func checkAdaptive(t *testing.T, board string, seeds uint64) {
	t.Helper()
	var held, acted, total, worst float64
	for seed := range seeds {
		seen := simtest.Random(seed).Observe()
		o := sim.Options{
			Board: board, Seed: seed,
			CollectorWait: new([]float64{0, sim.LeastCollectorWait, sim.MostCollectorWait}[seed%3]),
		}
		stock := play(t, o, seen)
		o.Policy = "adaptive:5%"
		r := play(t, o, seen)
		slowdown := r.seconds()/stock.seconds() - 1
		total, worst = total+slowdown, max(worst, slowdown)
		if slowdown <= 0.05 {
			held++
		}
		if len(r.out.limits) > 0 {
			acted++
		}
	}
	n := float64(seeds)
	t.Logf("%s: held in %v of %v runs, capped in %v; slowdown %.2f%% on average and %.2f%% at worst",
		board, held, n, acted, 100*total/n, 100*worst)
	if held < 0.95*n {
		t.Error("the budget was broken too often")
	}
	if acted < 0.4*n {
		t.Error("the policy held its budget by doing nothing")
	}
}

func TestAdaptiveHoldsItsBudget(t *testing.T) { checkAdaptive(t, "pi4", 20) }
