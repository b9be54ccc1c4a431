package recording

import "time"

// Time is an instant in nanoseconds on CLOCK_MONOTONIC, the clock of the Go
// runtime's own stamps, or on a simulated board's virtual clock. Only
// differences within one recording have a meaning. No event happens at zero,
// so zero stands for "not known".
type Time int64

// Add returns the instant d after t.
func (t Time) Add(d time.Duration) Time { return t + Time(d) }

// Sub returns the time from u to t.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t - u) }
