package recording

// A Process is one of the run's processes whose collections were observed. An ID
// can be used again, so an event belongs to the latest Process with its PID. A
// recording without any has the one process of its [Program], and no PID in its
// other events.
type Process struct {
	// Start is when the observation began.
	Start     Time   `json:"start_ns"`
	PID       int    `json:"pid"`
	Path      string `json:"path"`
	GoVersion string `json:"go_version,omitempty"`
	// Runtime, Digest and Events are as in [Program].
	Runtime string `json:"runtime,omitempty"`
	Digest  string `json:"digest,omitempty"`
	Events  string `json:"events"`
}

func (Process) kind() kind { return kindProcess }

// A Thread says to which process the slices of a thread belong. It is written
// before the first of them. That process may have no [Process], as a shell has not.
type Thread struct {
	ID  int32 `json:"id"`
	PID int   `json:"pid"`
}

func (Thread) kind() kind { return kindThread }
