package perfevent

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/wakeup"
)

// A Pump calls a function that reads rings, from a goroutine of its own.
type Pump struct {
	stop int // an eventfd
	done chan error
}

// StartPump calls drain whenever one of the rings wakes it, which by default
// is at half full, and otherwise after each interval of a millisecond or more.
func StartPump(rings []*Ring, interval time.Duration, drain func()) (*Pump, error) {
	stop, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("making an eventfd: %w", err)
	}
	fds := []unix.PollFd{{Fd: int32(stop), Events: unix.POLLIN}}
	for _, r := range rings {
		fds = append(fds, unix.PollFd{Fd: int32(r.fd), Events: unix.POLLIN})
	}
	p := &Pump{stop: stop, done: make(chan error, 1)}
	go func() { p.done <- pump(fds, interval, drain) }()
	return p, nil
}

func pump(fds []unix.PollFd, interval time.Duration, drain func()) error {
	defer wakeup.OnTime()()
	for {
		if _, err := unix.Poll(fds, int(interval.Milliseconds())); err != nil && !errors.Is(err, unix.EINTR) {
			return fmt.Errorf("waiting for perf records: %w", err)
		}
		if fds[0].Revents != 0 {
			return nil
		}
		for i := range fds {
			// The ring of a process that has ended would wake us without pause.
			if fds[i].Revents&^unix.POLLIN != 0 {
				fds[i].Fd = -1
			}
		}
		drain()
	}
}

// Stop returns once drain will not be called again. What is still in the rings
// is the caller's to read.
func (p *Pump) Stop() error {
	if _, err := unix.Write(p.stop, binary.NativeEndian.AppendUint64(nil, 1)); err != nil {
		return fmt.Errorf("stopping the reader of perf records: %w", err)
	}
	return errors.Join(<-p.done, unix.Close(p.stop))
}
