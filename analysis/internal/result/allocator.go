package result

// An Allocator is a function that allocates on the heap, by itself or through the runtime.
type Allocator struct {
	Function string `json:"function"`
	// Bytes is an estimate. Share is its part of all the bytes that the run allocated.
	Bytes int64   `json:"bytes"`
	Share float64 `json:"share"`
	// GCCostJ is the same part of the cost of GC.
	GCCostJ *float64 `json:"gc_cost_j"`
}

// AllocatorsCostJ returns the cost of GC that a run's allocators share, or nil if it is not
// known. That is the cost of the first process, because only that one is sampled.
func AllocatorsCostJ(r *Run) *float64 {
	if len(r.Processes) == 0 || r.Processes[0].GCCost == nil {
		return nil
	}
	return &r.Processes[0].GCCost.EnergyJ
}
