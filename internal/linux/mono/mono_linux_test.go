package mono

import (
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/recording"
)

func kernelNow(t *testing.T) recording.Time {
	t.Helper()
	var ts unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_MONOTONIC, &ts); err != nil {
		t.Fatal(err)
	}
	return recording.Time(ts.Nano())
}

func TestNowIsTheKernelsClock(t *testing.T) {
	const slack = 20 * time.Microsecond
	before, now, after := kernelNow(t), Now(), kernelNow(t)
	if now < before.Add(-slack) || now > after.Add(slack) {
		t.Errorf("Now() = %d, not between %d and %d", now, before, after)
	}
}

func TestSleepUntilNeverWakesEarly(t *testing.T) {
	until := kernelNow(t).Add(2 * time.Millisecond)
	SleepUntil(until)
	if now := kernelNow(t); now < until {
		t.Errorf("woke %v early", until.Sub(now))
	}
}
