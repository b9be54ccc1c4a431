package recording

import "time"

const (
	kindPulse kind = 128 + iota
	kindAlignment
)

// A Pulse is a stretch in which Leadfoot kept every core busy, so that the
// recording can be found in the file of a meter with a clock of its own.
type Pulse struct {
	Start Time `json:"start_ns"`
	End   Time `json:"end_ns"`
}

func (Pulse) kind() kind { return kindPulse }

// Alignment says how an imported power file was placed against the program.
// The samples in the recording have been moved accordingly.
type Alignment struct {
	// Method is "offset", "clock", "cycles" or "pattern".
	Method string `json:"method"`
	// Offset is how long after the file's first sample the program started.
	Offset time.Duration `json:"offset_ns"`
	// Drift is the fraction by which the meter's clock runs fast.
	Drift float64 `json:"drift,omitempty"`
	// Error and DriftError are standard errors, or zero when not known.
	Error      time.Duration `json:"error_ns,omitempty"`
	DriftError float64       `json:"drift_error,omitempty"`
}

func (Alignment) kind() kind { return kindAlignment }
