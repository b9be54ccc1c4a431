package recording

import "time"

const kindConcurrent kind = 24

// Concurrent is the CPU time that a collector's own threads used beside the program, over a
// stretch of about a tenth of a second. It is for a runtime whose cycles are only the pauses.
// A stretch in which those threads did nothing is not written.
type Concurrent struct {
	PID   int           `json:"pid,omitempty"`
	Start Time          `json:"start_ns"`
	End   Time          `json:"end_ns"`
	CPU   time.Duration `json:"cpu_ns"`
	// Waited is the time for which they were ready to run and had no core.
	Waited time.Duration `json:"waited_ns,omitempty"`
}

func (Concurrent) kind() kind { return kindConcurrent }
