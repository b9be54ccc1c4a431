package measure

import (
	"cmp"
	"fmt"
	"slices"

	"leadfoot/analysis/internal/measure/stackprof"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/warning"
)

// addAllocators ranks the functions that allocate, and divides the cost of GC among them.
func (r *measurement) addAllocators() error {
	all, err := r.analyser.Allocations(r.window)
	if err != nil || all == nil {
		return err
	}
	bytes := map[string]int64{}
	for _, e := range all.Entries {
		bytes[e.Function] += e.Bytes
	}
	r.Allocators = make([]result.Allocator, 0, len(bytes))
	for function, n := range bytes {
		a := result.Allocator{Function: function, Bytes: n, Share: float64(n) / float64(all.Bytes)}
		if cost := result.AllocatorsCostJ(r.Run); cost != nil {
			a.GCCostJ = new(a.Share * *cost)
		}
		r.Allocators = append(r.Allocators, a)
	}
	slices.SortFunc(r.Allocators, func(a, b result.Allocator) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Function, b.Function))
	})
	// With so many independent samples, a share has a 95% interval of at most 5 points either way.
	const enough = 400
	// A recording that is cut short has its own warning.
	if all.Samples < enough && (all.Samples > 0 || !r.warned(warning.CutShort)) {
		r.warn(warning.AllocatorsFewSamples, fmt.Sprintf("The shares of the allocators rest on only %s, so they "+
			"may be more than 5 points off. Measure for longer, or with more work.",
			figure.Count(all.Samples, "sample")))
	}
	return nil
}

// Allocations reads what a window allocated, and returns nil if that was not sampled. Allocations
// have no times, so they are known only for the whole run.
func (a *Analyser) Allocations(w result.Window) (*stackprof.Allocations, error) {
	if w.Start != a.whole.Start || w.End != a.whole.End {
		return nil, nil
	}
	return stackprof.LoadAllocations(a.whole.File)
}
