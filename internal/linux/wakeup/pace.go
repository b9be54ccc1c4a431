package wakeup

import (
	"sync/atomic"
	"time"
)

var batching atomic.Bool

// Batched returns the time between two reads of something that the kernel or a device buffers. That is
// usual, or after [BatchLonger] five times as long.
func Batched(usual time.Duration) time.Duration {
	if batching.Load() {
		return 5 * usual
	}
	return usual
}
