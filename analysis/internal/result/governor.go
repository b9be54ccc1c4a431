package result

// Governor says what the CPU's clocks did, and what a policy did to them.
type Governor struct {
	// Policy is as the user wrote it, or "stock" for none.
	Policy string `json:"policy"`
	// Actuator is "ceiling" or "userspace".
	Actuator *string `json:"actuator"`
	RealTime *bool   `json:"real_time"`
	// Requests counts the limits that the policy set, and not their lifting.
	Requests int `json:"requests"`
	// WriteDelay runs from the event that prompted a limit to the end of the
	// write, and ApplyDelay to when the kernel reported it.
	WriteDelay *Delay `json:"write_delay"`
	ApplyDelay *Delay `json:"apply_delay"`
	// LiftDelay runs from the event that ended a cap until the clock was above the cap
	// again. Where it had no reason to rise, it runs until the kernel applied the lift.
	LiftDelay *Delay `json:"lift_delay"`
	// MarkKHz is the highest of the governed domains' own, or of all without a policy's frequency.
	MarkKHz *float64 `json:"mark_khz"`
	// BelowCapShare is the part of the capped time in which the clock was below the cap
	// anyway, in the domain where that is least.
	BelowCapShare *float64 `json:"below_cap_share"`
	// MarkCappedShare is the part of marking in which a limit was in force and the
	// clock, where known, obeyed it. For a raised floor it is the same.
	MarkCappedShare *float64 `json:"mark_capped_share"`
	// SlowedApplication is set when a ceiling held on cores that also ran the
	// application.
	SlowedApplication bool     `json:"slowed_application"`
	Domains           []Domain `json:"domains"`
}

// A Delay summarises many.
type Delay struct {
	MedianS float64 `json:"median_s"`
	P99S    float64 `json:"p99_s"`
	MaxS    float64 `json:"max_s"`
}

// A Domain is a set of CPUs that share a clock.
type Domain struct {
	ID   int   `json:"id"`
	CPUs []int `json:"cpus"`
	// PolicyKHz is the policy's frequency, snapped to the domain's table.
	PolicyKHz *int `json:"policy_khz"`
	// MarkKHz is the mean clock during marking.
	MarkKHz *float64 `json:"mark_khz"`
	// Transitions counts changes of frequency. If Polled is set the clock was
	// looked at now and then, and there may have been more.
	Transitions *int `json:"transitions"`
	Polled      bool `json:"polled"`
	// Frequencies is in rising order.
	Frequencies []Residency `json:"frequencies"`
}

// Residency is the time that a domain spent at one frequency.
type Residency struct {
	KHz       int     `json:"khz"`
	DurationS float64 `json:"duration_s"`
}
