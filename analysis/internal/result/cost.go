package result

// A GCCost is what a window would have saved had collection been free.
type GCCost struct {
	// EnergyJ is WorkJ plus DelayJ. LowJ and HighJ bound it. They allow for what the
	// estimate assumes, and not only for noise.
	EnergyJ float64 `json:"energy_j"`
	LowJ    float64 `json:"low_j"`
	HighJ   float64 `json:"high_j"`
	// WorkJ is the energy above idle of marking, pauses, sweeping, write barriers and scavenging.
	WorkJ float64 `json:"work_j"`
	// DelayS is how much later the work ended, and DelayJ is what the idle board drew meanwhile.
	// Both are zero for a service that catches up.
	DelayS float64 `json:"delay_s"`
	DelayJ float64 `json:"delay_j"`
	// Method says in words what the figures rest on.
	Method string `json:"method"`
}

// A Process is one of a run's processes whose collections were observed.
type Process struct {
	// PID is nil for an import.
	PID *int `json:"pid"`
	// Program is the path of its executable, and is empty if that is not known.
	Program string `json:"program"`
	// Cycles counts its cycles, missed ones included.
	Cycles int64 `json:"cycles"`
	// GCCost is its part of the run's.
	GCCost *GCCost `json:"gc_cost"`
}
