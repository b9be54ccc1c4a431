package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"leadfoot/analysis/internal/measure"
	"leadfoot/analysis/internal/result"
	"leadfoot/internal/plan"
)

// sweepPlan has a baseline, and arms that differ from it in GOGC.
func sweepPlan(arms, rounds int, seed uint64) *plan.Plan {
	p := planOf(arms, rounds, seed)
	for i := 1; i < arms; i++ {
		p.Arms[i].Env = map[string]string{"GOGC": fmt.Sprint(200 * i)}
	}
	return p
}

// swept returns an experiment on a board that idles at 2 W. Without collections a run takes 1 s
// and 6 J. Each cycle adds 10 ms, and 80 mJ of work. So 40 cycles cost 3.2 J + 0.8 J.
func swept(p *plan.Plan, cycles []float64, edit func(plan.Trial, *measure.Trial)) *result.Experiment {
	return halving(p, 0, func(t plan.Trial, r *measure.Trial) {
		n := cycles[t.Arm]
		r.Figures.IdlePowerW, r.CycleCount, r.EnergyJ, r.TimeS = new(2.0), &n, new(6+0.1*n), new(1+0.01*n)
		if edit != nil {
			edit(t, r)
		}
	})
}

func TestSweepFindsAKnownLine(t *testing.T) {
	cycles := []float64{40, 20, 10, 0}
	service := sweepPlan(4, 4, 1)
	service.Load = "./load"
	moreWork := func(t plan.Trial, r *measure.Trial) {
		r.EnergyPerOperationJ = new(*r.EnergyJ / 100)
		times := 1 + float64(t.Arm)
		r.Operations, *r.EnergyJ, *r.TimeS = new(100*times), *r.EnergyJ*times, *r.TimeS*times
		*r.CycleCount *= times
	}
	for name, c := range map[string]struct {
		e            *result.Experiment
		work, delayS float64
	}{
		"a batch job":   {swept(sweepPlan(4, 4, 1), cycles, nil), 3.2, 0.4},
		"two arms":      {swept(sweepPlan(2, 4, 1), cycles, nil), 3.2, 0.4},
		"a service":     {swept(service, cycles, nil), 3.2, 0},
		"per operation": {swept(sweepPlan(4, 4, 1), cycles, moreWork), 3.2, 0.4},
	} {
		s, total := c.e.GCCost, c.work+2*c.delayS
		got := []float64{s.EnergyJ, s.LowJ, s.HighJ, *s.WorkJ, s.DelayS, *s.DelayJ, s.PerCycleJ, s.Share}
		want := []float64{total, total, total, c.work, c.delayS, 2 * c.delayS, total / 40, total / 10}
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-6 }) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestSweepTakesOnlyArmsThatChangeHowOftenItCollects(t *testing.T) {
	p := sweepPlan(8, 4, 1)
	p.Arms[2].Env = map[string]string{"GOMEMLIMIT": "64MiB", "GOGC": "off"}
	p.Arms[3].Env["GOMAXPROCS"] = "1"
	p.Arms[4].Policy = "cap:900MHz"
	p.Arms[5].Command = []string{"./other"}
	e := swept(p, []float64{40, 20, 5, 1, 1, 1, 1, 1}, func(t plan.Trial, r *measure.Trial) {
		if t.Arm > 2 {
			*r.EnergyJ *= 2
		}
		if t.Arm == 6 {
			r.Figures.GCSettingsInForce = map[string]string{"GOGC": "100"}
		}
		if t.Arm == 7 && t.Round == 2 {
			r.Note.Failure = "it ran out of memory"
		}
	})
	if s := e.GCCost; strings.Join(s.Arms, " ") != "baseline arm1 arm2" || math.Abs(s.EnergyJ-4) > 1e-6 {
		t.Errorf("got %+v", s)
	}
}

func TestSweepNeedsALine(t *testing.T) {
	unseen := func(_ plan.Trial, r *measure.Trial) { r.CycleCount = nil }
	noMeter := func(_ plan.Trial, r *measure.Trial) { r.EnergyJ = nil }
	for name, e := range map[string]*result.Experiment{
		"as many cycles":       swept(sweepPlan(2, 4, 1), []float64{40, 40}, nil),
		"nearly as many":       swept(sweepPlan(2, 4, 1), []float64{40, 37}, nil),
		"none in the baseline": swept(sweepPlan(2, 4, 1), []float64{0, 40}, nil),
		"cycles were not seen": swept(sweepPlan(2, 4, 1), []float64{40, 10}, unseen),
		"energy is not known":  swept(sweepPlan(2, 4, 1), []float64{40, 10}, noMeter),
		"the last run is to do": halving(sweepPlan(2, 4, 1), 1, func(t plan.Trial, r *measure.Trial) {
			r.CycleCount = new(40 - 30*float64(t.Arm))
		}),
	} {
		if e.GCCost != nil {
			t.Errorf("%s: got %+v", name, e.GCCost)
		}
	}
}

func TestTheMeasuredCostStandsBesideTheEstimate(t *testing.T) {
	estimated := func(t plan.Trial, r *measure.Trial) {
		joules := *r.CycleCount / 10 * (1 + float64(t.Round%2)/2)
		r.Figures.GCCost = &result.GCCost{EnergyJ: joules, LowJ: joules / 2, HighJ: 2 * joules, WorkJ: joules}
		r.Operations = new(100.0)
	}
	service := sweepPlan(3, 4, 1)
	service.Load = "./load"
	for want, p := range map[string]*plan.Plan{
		"Free GC would have saved 4.00 J, 40% of a run of the baseline. " +
			"Its work drew 3.20 J, and its delay of 400 ms drew 800 mJ of idle power. GC costs 40.0 mJ an operation. " +
			"This comes from a line through 3 arms: 100 mJ for each of 40.0 cycles. " +
			"The estimate from the baseline's runs alone is 5.00 J (2.50 to 10.00).": sweepPlan(3, 4, 1),
		"At this load GC costs 197 kJ (54.9 Wh) a day, or 32.0 mJ an operation.": service,
	} {
		if got := flatText(t, swept(p, []float64{40, 20, 10}, estimated)); !strings.Contains(got, want) {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
	got := flatText(t, swept(sweepPlan(2, 4, 1), []float64{40, 40}, estimated))
	if !strings.Contains(got, "saved 5.00 J (2.50 to 10.00), 50%") || !strings.Contains(got, "This is an estimate.") {
		t.Errorf("without a line: %s", got)
	}
	got = flatText(t, swept(sweepPlan(2, 4, 1), []float64{40, 10}, func(t plan.Trial, r *measure.Trial) {
		estimated(t, r)
		*r.EnergyJ += 5 * float64(t.Arm*(t.Round%2))
	}))
	if !strings.Contains(got, "saved 5.00 J") || !strings.Contains(got, "cannot tell the cost from zero: 667 mJ") {
		t.Errorf("with a noisy line: %s", got)
	}
}
