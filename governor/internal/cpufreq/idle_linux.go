package cpufreq

import (
	"bytes"
	"time"

	"golang.org/x/sys/unix"
)

// IdleTimes reads from /proc/stat what ondemand takes as idle time. Unlike a
// library's reader it does not allocate. One goroutine uses it.
type IdleTimes struct {
	fd         int
	waitIsBusy bool
	text       [16 << 10]byte
}

// OpenIdleTimes returns a reader that lasts as long as the process. waitIsBusy is
// ondemand's setting io_is_busy.
func OpenIdleTimes(waitIsBusy bool) (*IdleTimes, error) {
	fd, err := unix.Open("/proc/stat", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	return &IdleTimes{fd: fd, waitIsBusy: waitIsBusy}, err
}

// Read sets the entry of each CPU, and to -1 for one that is offline.
func (t *IdleTimes) Read(idle []time.Duration) {
	const cpuField, idleField, waitField, unit = 0, 4, 5, 10 * time.Millisecond
	for cpu := range idle {
		idle[cpu] = -1
	}
	n, _ := unix.Pread(t.fd, t.text[:], 0)
	// The first line is the sum of all CPUs.
	_, rest, _ := bytes.Cut(t.text[:max(n, 0)], []byte("\n"))
	for bytes.HasPrefix(rest, []byte("cpu")) {
		var line []byte
		line, rest, _ = bytes.Cut(rest[len("cpu"):], []byte("\n"))
		var fields [waitField + 1]int64
		field := 0
		for _, c := range line {
			if c == ' ' {
				field++
			} else if field < len(fields) {
				fields[field] = 10*fields[field] + int64(c-'0')
			}
		}
		if t.waitIsBusy {
			fields[waitField] = 0
		}
		if cpu := fields[cpuField]; cpu < int64(len(idle)) {
			idle[cpu] = time.Duration(fields[idleField]+fields[waitField]) * unit
		}
	}
}
