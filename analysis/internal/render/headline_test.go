package render

import (
	"slices"
	"strings"
	"testing"

	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
)

// batchJob draws 10 J in 2 s, of which 6 J is idle power and 2 J the cost of four cycles. Its live heap is 20 MB.
func batchJob() *result.Run {
	r := &result.Run{
		Source: "measured", DurationS: 2, EnergyJ: new(10.0), IdlePowerW: new(3.0),
		DuringGC:          result.Span{DurationS: new(0.5)},
		GCCost:            &result.GCCost{EnergyJ: 2, LowJ: 1.5, HighJ: 3, WorkJ: 0.5, DelayS: 0.5, DelayJ: 1.5},
		GCSettingsInForce: map[string]string{"GOGC": "100", "GOMEMLIMIT": "off"},
	}
	for range 4 {
		r.Cycles = append(r.Cycles,
			result.Cycle{Forced: new(false), Heap: &result.Heap{LiveBytes: 20 << 20, GoalBytes: new(int64(40 << 20))}})
	}
	return r
}

func TestHeadline(t *testing.T) {
	const (
		saved = "Free GC would have saved 2.00 J (1.50 to 3.00), 20% of this run. "
		batch = saved + "Its work drew 500 mJ, and its delay of 500 ms drew 1.50 J of idle power. "
		raise = `Try GOGC=400 with GOMEMLIMIT=160MiB, and check the saving with "leadfoot ab".`
		large = "GOGC or the heap is already high, so allocate less: --allocators shows where."
		small = "GC is negligible: 50.0 mJ (40.0 to 80.0), 0.50% of this run. "
		idle  = "Idle power is 98% of the energy, and no GC setting changes that."
		none  = "No garbage collection was seen in this run, so GC cost nothing."
	)
	each := func(r *result.Run, edit func(*result.Cycle)) {
		for i := range r.Cycles {
			edit(&r.Cycles[i])
		}
	}
	little := &result.GCCost{EnergyJ: 0.05, LowJ: 0.04, HighJ: 0.08, WorkJ: 0.05}
	for name, c := range map[string]struct {
		edit func(*result.Run)
		want string
	}{
		"a batch job": {func(*result.Run) {}, batch + raise},
		"a loose limit": {func(r *result.Run) { r.GCSettingsInForce["GOMEMLIMIT"] = "64MiB" },
			batch + strings.Replace(raise, "160MiB", "64MiB", 1)},
		"a high GOGC":    {func(r *result.Run) { r.GCSettingsInForce["GOGC"] = "400" }, batch + large},
		"a large heap":   {func(r *result.Run) { r.Cycles[1].Heap.LiveBytes = 200 << 20 }, batch + large},
		"a forced cycle": {func(r *result.Run) { *r.Cycles[0].Forced = true }, batch + raise},
		"known allocators": {func(r *result.Run) {
			r.GCSettingsInForce["GOGC"], r.Allocators = "800", []result.Allocator{{Function: "main.parse", Share: 0.7}}
		}, batch + "Try to allocate less in main.parse, which allocated 70% of the bytes."},
		"forced cycles": {func(r *result.Run) { each(r, func(c *result.Cycle) { *c.Forced = true }) },
			batch + "The program forced 4 of 4 cycles: try it without runtime.GC or FreeOSMemory."},
		"a tight limit": {func(r *result.Run) {
			r.GCSettingsInForce["GOMEMLIMIT"] = "30MiB"
			each(r, func(c *result.Cycle) { *c.Heap.GoalBytes = 25 << 20 })
		}, batch + "The memory limit started 3 of 4 cycles: try a higher GOMEMLIMIT."},
		"only a limit": {func(r *result.Run) {
			r.GCSettingsInForce = map[string]string{"GOGC": "off", "GOMEMLIMIT": "50MiB"}
		}, batch + "The memory limit started 4 of 4 cycles: try a higher GOMEMLIMIT."},
		"a service": {func(r *result.Run) { r.Origin.Service, r.GCCost.DelayS = true, 0 }, saved +
			"All of that is its work, and none is delay. At this load GC costs 86.4 kJ (24.0 Wh) a day. " + raise},
		"little GC": {func(r *result.Run) { r.GCCost = little },
			small + "To save energy, look at the program's own work with --profile."},
		"an idle service": {func(r *result.Run) { r.Origin.Service, r.GCCost, *r.IdlePowerW = true, little, 4.9 },
			small + "At this load GC costs 2.16 kJ (600 mWh) a day. " + idle},
		"little GC, if that is so": {func(r *result.Run) { r.GCCost = &result.GCCost{EnergyJ: 0.05, HighJ: 1} },
			"Free GC would have saved 50.0 mJ (0.0 to 1000.0), 0.50% of this run. " +
				"All of that is its work, and none is delay. " + raise},
		"no cycles": {func(r *result.Run) { r.Cycles, r.GCCost = nil, &result.GCCost{} }, none},
		"no cycles, and idle": {func(r *result.Run) { r.Cycles, r.GCCost, *r.IdlePowerW = nil, &result.GCCost{}, 4.9 },
			none + " " + idle},
		"no meter": {func(r *result.Run) { r.EnergyJ, r.GCCost = nil, nil },
			"GC was seen to run for 25% of this run. Its cost in energy is not known."},
		"a stretch that may lie within a cycle": {func(r *result.Run) {
			r.Cycles, r.EnergyJ, r.GCCost, r.Stretch = nil, nil, nil, &result.Stretch{}
		}, "No whole collection lies within this stretch, and the cost of GC is not known."},
		"not Go": {func(r *result.Run) { r.Cycles, r.GCCost, r.DuringGC.DurationS = nil, nil, nil },
			"Garbage collection was not observed, so its cost is not known."},
	} {
		r := &Run{Run: batchJob()}
		c.edit(r.Run)
		sentences := r.headline()
		tooLong := slices.ContainsFunc(sentences, func(s string) bool { return figure.Width(s) > figure.Columns })
		if got := strings.Join(sentences, " "); got != c.want || tooLong {
			t.Errorf("%s, each sentence in a line:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestManyProcessesAreGatheredByProgram(t *testing.T) {
	r := &Run{Run: batchJob()}
	add := func(program string, joules float64) {
		r.Processes = append(r.Processes, result.Process{PID: new(len(r.Processes) + 1), Program: program, Cycles: 2,
			GCCost: &result.GCCost{EnergyJ: joules, LowJ: joules / 2, HighJ: 2 * joules}})
	}
	table := func(most int) string {
		return strings.Join(strings.Fields(strings.Join(slices.Concat(r.processRows(most)[1:]...), " ")), " ")
	}
	add("/go/compile", 0.1)
	add("/go/compile", 0.2)
	if got, want := table(3), "compile 2 2 200 mJ (100 to 400) 2.0% compile 1 2 100 mJ (50 to 200) 1.0%"; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	add("/go/go", 0.25)
	add("/go/vet", 0.1)
	add("/go/link", 0.1)
	const want = "compile × 2 4 300 mJ (150 to 600) 3.0% go 3 2 250 mJ (125 to 500) 2.5% " +
		"others × 2 4 200 mJ (100 to 400) 2.0%"
	if got := table(3); got != want || r.Processes[0].GCCost.EnergyJ != 0.1 {
		t.Errorf("got %s\nwant %s", got, want)
	}
}
