package analysis

import "leadfoot/analysis/internal/measure/live"

// The figures of a service that is followed for a long time.
// "go doc -all leadfoot/analysis/internal/measure/live" says how to use them.
type (
	// Counter keeps running totals of a stream of events, and cuts the stream into pieces.
	Counter = live.Counter
	// CounterOptions says what becomes of a counter's pieces.
	CounterOptions = live.Options
	// Totals are the joules and the cycles that a counter has seen.
	Totals = live.Totals
)

// NewCounter returns a counter whose totals are zero.
func NewCounter(o CounterOptions) *Counter { return live.New(o) }
