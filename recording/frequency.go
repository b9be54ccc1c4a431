package recording

const (
	kindFrequency kind = 64 + iota
	kindGoverned
	kindLimit
)

// Frequency says that a domain's clock is KHz from At on, as far as the kernel
// knows. Frequencies are recorded in order of time.
type Frequency struct {
	At     Time `json:"at_ns"`
	Domain int  `json:"domain"`
	KHz    int  `json:"khz"`
	// Polled is set when the change happened at some time since the last look,
	// and clear when At is the kernel's own time stamp.
	Polled bool `json:"polled,omitempty"`
}

func (Frequency) kind() kind { return kindFrequency }

// Governed describes a policy as it applied to the board.
type Governed struct {
	// Policy is the policy's name, such as "cap".
	Policy string `json:"policy"`
	// Actuator is "ceiling" or "userspace".
	Actuator string `json:"actuator"`
	// KHz maps each governed domain's ID to the policy's frequency, snapped to
	// that domain's table. It is zero for a policy that has none.
	KHz map[int]int `json:"khz,omitempty"`
	// RealTime says whether the governor ran at real-time priority.
	RealTime bool `json:"real_time,omitempty"`
}

func (Governed) kind() kind { return kindGoverned }

// A Limit is one change that the governor made to a domain.
type Limit struct {
	// Cycle is the number of the collection that prompted it, or zero.
	Cycle  int64 `json:"cycle,omitempty"`
	Domain int   `json:"domain"`
	// MinKHz and MaxKHz are what was asked. Zero is the board's own setting.
	MinKHz int `json:"min_khz,omitempty"`
	MaxKHz int `json:"max_khz,omitempty"`
	// FloorKHz and CeilingKHz, unless zero, were written in their place, to keep the
	// clock where the kernel's governor would have had it without the policy's writes.
	FloorKHz   int `json:"floor_khz,omitempty"`
	CeilingKHz int `json:"ceiling_khz,omitempty"`
	// Asked is the time of the edge that prompted it, Written when the write
	// returned, and Applied when the kernel reported the clock within it, or zero if it did not.
	Asked   Time `json:"asked_ns"`
	Written Time `json:"written_ns"`
	Applied Time `json:"applied_ns,omitempty"`
}

func (Limit) kind() kind { return kindLimit }
