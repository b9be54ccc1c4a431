// Package mono reads and sleeps on CLOCK_MONOTONIC, Leadfoot's one clock.
package mono

import (
	"context"
	"time"
)

// Sleep reports whether d passed before ctx ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
