//go:build !linux && !windows

package mono

import (
	"time"

	"leadfoot/recording"
)

var began = time.Now()

// Now returns the time on a clock that only this process shares. It is never zero.
func Now() recording.Time { return recording.Time(time.Second + time.Since(began)) }
