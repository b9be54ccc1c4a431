package measure

import (
	"slices"

	"leadfoot/analysis/internal/measure/gccost"
	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/analysis/internal/result"
	"leadfoot/recording"
)

// kindOf returns the index in Kinds of a cycle's kind, and adds it if it is new.
func (r *measurement) kindOf(c *result.Cycle) int {
	i := slices.IndexFunc(r.Kinds, func(k result.Kind) bool { return k.Kind == c.Kind })
	if i < 0 {
		i, r.Kinds = len(r.Kinds), append(r.Kinds, result.Kind{Kind: c.Kind, Span: result.Span{DurationS: new(0.0)}})
	}
	return i
}

// outlinePause fills in what needs no meter for a cycle that has a kind.
func (r *measurement) outlinePause(out *result.Cycle, c recording.Cycle) {
	if out.Kind = c.Kind; c.After != nil {
		out.HeapAfter = new(result.HeapAfter(*c.After))
	}
	i := r.kindOf(out)
	r.Kinds[i].Cycles++
	*r.Kinds[i].DurationS += out.DurationS
}

// addKinds sums the cycles' CPU time and cost by kind.
func (r *measurement) addKinds() error {
	for i := range r.Cycles {
		c := &r.Cycles[i]
		if c.Kind == "" {
			continue
		}
		k := &r.Kinds[r.kindOf(c)]
		if k.CPUS += *c.CPUS; c.GCCostJ == nil {
			continue
		}
		if k.GCCostJ == nil {
			k.GCCostJ = new(0.0)
		}
		*k.GCCostJ += *c.GCCostJ
	}
	return nil
}

// partInside returns the part of a stretch of concurrent work that lies in the window.
func (r *measurement) partInside(c recording.Concurrent) float64 {
	inside := min(c.End, r.run.End) - max(c.Start, r.run.Start)
	return max(0, float64(inside)/float64(max(1, c.End-c.Start)))
}

func (r *measurement) outlineConcurrent() {
	var cpu float64
	for _, c := range r.run.Concurrent {
		cpu += r.partInside(c) * c.CPU.Seconds()
	}
	if cpu > 0 {
		r.Concurrent = &result.Concurrent{CPUS: cpu}
	}
}

// addConcurrentCost adds the work between pauses to the sum of each process.
func (r *measurement) addConcurrentCost(price gccost.Price, byProcess []gccost.Sum) {
	if r.Concurrent == nil {
		return
	}
	var all gccost.Sum
	for _, c := range r.run.Concurrent {
		sum := price.Part(r.analyser.times.Concurrent(c, r.run.File.Header.Board.Cores), r.partInside(c), 0)
		if p := slices.IndexFunc(r.run.Processes, func(p observed.Process) bool {
			return observed.SameProcess(p.PID, c.PID)
		}); p >= 0 {
			byProcess[p], all = byProcess[p].Plus(sum), all.Plus(sum)
		}
	}
	cost := price.Cost(all, "")
	r.Concurrent.WorkJ, r.Concurrent.GCCostJ = &cost.WorkJ, &cost.EnergyJ
}
