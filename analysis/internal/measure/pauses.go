package measure

import (
	"cmp"
	"slices"

	"leadfoot/analysis/internal/measure/gccost"
	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/analysis/internal/result"
	"leadfoot/recording"
)

// kindOf returns the sum for a kind of cycle, and adds it if it is new.
func kindOf(r *result.Run, kind string) *result.Kind {
	i := slices.IndexFunc(r.Kinds, func(k result.Kind) bool { return k.Kind == kind })
	if i < 0 {
		i, r.Kinds = len(r.Kinds), append(r.Kinds, result.Kind{Kind: kind, Span: result.Span{DurationS: new(0.0)}})
	}
	return &r.Kinds[i]
}

// addToKind adds a cycle's times and its cost to those of its kind, if it has one.
func (r *measurement) addToKind(c *result.Cycle) {
	if c.Kind == "" {
		return
	}
	k := kindOf(r.Run, c.Kind)
	k.Cycles, k.CPUS = k.Cycles+1, k.CPUS+*c.CPUS
	*k.DurationS += c.DurationS
	addKnown(&k.GCCostJ, c.GCCostJ)
}

// addKnown adds x to a sum, unless x is nil. A sum of nothing is nil.
func addKnown(sum **float64, x *float64) {
	if x != nil {
		*sum = new(*cmp.Or(*sum, new(0.0)) + *x)
	}
}

// eachConcurrent visits the stretches of concurrent work in the window, each with the part of it that is inside.
func (r *measurement) eachConcurrent(visit func(c recording.Concurrent, part float64)) error {
	w := r.window
	for c, err := range recording.Events[recording.Concurrent](r.analyser.whole.File.Between(w.Start, w.End)) {
		if err != nil {
			return err
		}
		if inside := min(c.End, w.End) - max(c.Start, w.Start); inside > 0 {
			visit(c, float64(inside)/float64(c.End-c.Start))
		}
	}
	return nil
}

func (r *measurement) addConcurrent() error {
	var cpu float64
	err := r.eachConcurrent(func(c recording.Concurrent, part float64) { cpu += part * c.CPU.Seconds() })
	if cpu > 0 {
		r.Concurrent = &result.Concurrent{CPUS: cpu}
	}
	return err
}

// addConcurrentCost adds the work between pauses to the sum of each process.
func (r *measurement) addConcurrentCost(price gccost.Price, byProcess []gccost.Sum) error {
	if r.Concurrent == nil {
		return nil
	}
	var all gccost.Sum
	whole := r.analyser.whole
	err := r.eachConcurrent(func(c recording.Concurrent, part float64) {
		sum := price.Part(r.readings.times.Concurrent(c, whole.File.Header.Board.Cores), part, 0)
		if p := slices.IndexFunc(whole.Processes, func(p observed.Process) bool {
			return observed.SameProcess(p.PID, c.PID)
		}); p >= 0 {
			byProcess[p], all = byProcess[p].Plus(sum), all.Plus(sum)
		}
	})
	cost := price.Cost(all, "")
	r.Concurrent.WorkJ, r.Concurrent.GCCostJ = &cost.WorkJ, &cost.EnergyJ
	return err
}
