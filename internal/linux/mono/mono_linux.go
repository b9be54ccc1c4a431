package mono

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/recording"
)

// Go's own monotonic reading is the same clock less an unknown constant, and
// comes from the vDSO without a system call. anchor finds that constant.
var base, baseAt = anchor()

func anchor() (time.Time, recording.Time) {
	var best time.Time
	var bestAt recording.Time
	narrowest := time.Hour
	for range 8 {
		var ts unix.Timespec
		before := time.Now()
		_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &ts) // This clock always exists.
		if took := time.Since(before); took < narrowest {
			narrowest, best, bestAt = took, before.Add(took/2), recording.Time(ts.Nano())
		}
	}
	return best, bestAt
}

// Now returns the time, to within a microsecond. It does not allocate.
func Now() recording.Time { return baseAt.Add(time.Since(base)) }

// SleepUntil blocks the calling thread until t. time.Sleep rounds short waits
// up by about a millisecond, which is too coarse to pace a meter.
func SleepUntil(t recording.Time) {
	ts := unix.NsecToTimespec(int64(t))
	for {
		if err := unix.ClockNanosleep(unix.CLOCK_MONOTONIC, unix.TIMER_ABSTIME, &ts, nil); !errors.Is(err, unix.EINTR) {
			return
		}
	}
}
