package recording

// Settings are the collector's settings as the runtime had them at an instant.
// They differ from [Header.GCSettings] when a start script or the program itself
// changes them. The first is written soon after the runtime has started, and
// another whenever a change is seen; each holds until the next. A recording has
// none if the program's memory could not be read.
type Settings struct {
	PID int  `json:"pid,omitempty"`
	At  Time `json:"at_ns"`
	// GCPercent is GOGC, or -1 for "off".
	GCPercent int `json:"gc_percent"`
	// MemoryLimitBytes is GOMEMLIMIT, or zero without a limit.
	MemoryLimitBytes int64 `json:"memory_limit_bytes,omitempty"`
	// Procs is GOMAXPROCS, or zero when not known.
	Procs int `json:"procs,omitempty"`
	// Collector is set for a runtime that offers several, as a JVM does. It comes with
	// MaxHeapBytes, in place of the three fields above.
	Collector    string `json:"collector,omitempty"`
	MaxHeapBytes int64  `json:"max_heap_bytes,omitempty"`
}

func (Settings) kind() kind { return kindSettings }
