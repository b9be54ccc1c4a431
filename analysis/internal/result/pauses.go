package result

import (
	"leadfoot/internal/runtimes"
	"leadfoot/internal/runtimes/setting"
)

// A Kind sums the cycles of one kind, such as a JVM's young pauses.
type Kind struct {
	Kind string `json:"kind"`
	// Cycles leaves out the missed ones, whose kind is not known.
	Cycles int64 `json:"cycles"`
	Span
	// CPUS and GCCostJ are sums of those of the cycles.
	CPUS    float64  `json:"cpu_s"`
	GCCostJ *float64 `json:"gc_cost_j"`
}

// Concurrent is the work of a collector's own threads between its pauses. It is in no cycle.
type Concurrent struct {
	CPUS float64 `json:"cpu_s"`
	// WorkJ is its energy above idle, and GCCostJ its part of the run's [GCCost].
	WorkJ   *float64 `json:"work_j"`
	GCCostJ *float64 `json:"gc_cost_j"`
}

// HeapAfter is the heap as a pause left it. UsedBytes includes garbage that the pause did not look for.
type HeapAfter struct {
	UsedBytes     int64 `json:"used_bytes"`
	CapacityBytes int64 `json:"capacity_bytes"`
}

// HeapBytes is the live heap, or else the heap after a pause. It is nil if neither is known.
func (c *Cycle) HeapBytes() *int64 {
	switch {
	case c.Heap != nil:
		return &c.Heap.LiveBytes
	case c.HeapAfter != nil:
		return &c.HeapAfter.UsedBytes
	}
	return nil
}

// Runtime returns the runtime in whose words an experiment is reported.
func (m *Method) Runtime() runtimes.Runtime {
	if m.RuntimeName == nil {
		return runtimes.All[0]
	}
	return runtimes.Named(*m.RuntimeName)
}

// evidence is for a runtime that gives its own advice.
func (r *Run) evidence(negligible bool) setting.Evidence {
	e := setting.Evidence{Negligible: negligible, InForce: r.GCSettingsInForce}
	cycles := r.Listed()
	if e.CapacityBytes = cycles.LargestCapacityBytes; cycles.Seconds > 0 {
		e.ForcedShare = cycles.ForcedSeconds / cycles.Seconds
	}
	return e
}
