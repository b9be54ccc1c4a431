//go:build !linux

package mono

import (
	"time"

	"leadfoot/recording"
)

// SleepUntil blocks until t.
func SleepUntil(t recording.Time) { time.Sleep(t.Sub(Now())) }
