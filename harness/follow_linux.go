package harness

import "leadfoot/harness/internal/run"

// A Follower observes a service across its restarts, for "leadfoot monitor".
type Follower = run.Follower

// ErrNoService is the error of [NewFollower] for options that have both PID and Match, or neither.
var ErrNoService = run.ErrNoService

// NewFollower checks the options, which must have either PID or Match. It starts nothing.
func NewFollower(o Options) (*Follower, error) { return run.NewFollower(o) }
