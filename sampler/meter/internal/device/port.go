package device

import (
	"io"
	"time"

	"leadfoot/recording"
)

// A Port is a serial line.
type Port interface {
	// Read returns what has arrived, which may be nothing. It does not wait.
	io.ReadWriteCloser
	// Wait returns when there is something to read, or after the timeout.
	Wait(timeout time.Duration)
}

// A Link is a [Port] that is opened again after it has been unplugged.
type Link struct {
	Port Port
	Dial func() (Port, error)
	// retryAt is when to dial next, and cause why the port is closed.
	retryAt recording.Time
	cause   error
}

// Connect dials if the port is closed, and reports whether it is newly open.
func (l *Link) Connect(now recording.Time) (bool, error) {
	if l.Port != nil {
		return false, nil
	}
	if now < l.retryAt {
		return false, l.cause
	}
	l.retryAt = now.Add(250 * time.Millisecond)
	l.Port, l.cause = l.Dial()
	return l.cause == nil, l.cause
}

// Resume is like Connect, and calls start if the port has just been opened. If that fails, the port is dropped.
func (l *Link) Resume(now recording.Time, start func() error) error {
	fresh, err := l.Connect(now)
	if fresh {
		if err := start(); err != nil {
			return l.Drop(err)
		}
	}
	return err
}

// ReadBacklog reads a fast stream until a read does not fill the terminal's buffer, or so many times. buffer begins
// with held bytes from before. decode returns those that it cannot use yet, which are then held.
func (l *Link) ReadBacklog(buffer []byte, held *int, reads int, decode func([]byte) []byte) error {
	for range reads {
		n, err := l.Port.Read(buffer[*held:])
		if err != nil {
			return l.Drop(err)
		}
		*held = copy(buffer, decode(buffer[:*held+n]))
		if n < 4000 {
			break
		}
	}
	return nil
}

// Drop closes the port because of cause, which it returns.
func (l *Link) Drop(cause error) error {
	_ = l.Close() // It is already broken.
	l.cause = cause
	return cause
}

// Close closes the port if it is open.
func (l *Link) Close() error {
	port := l.Port
	if l.Port = nil; port == nil {
		return nil
	}
	return port.Close()
}

// A VirtualPort is a [Port] in virtual time, with a simulated device at its far
// end.
type VirtualPort struct {
	Clock *VirtualClock
	// Sent appends what has reached us by now, and has not been returned before.
	Sent func(b []byte, now recording.Time) []byte
	// Received, if set, takes what we write.
	Received func(b []byte, now recording.Time)
	// Err, while it is set, fails every read.
	Err     error
	arrived []byte
}

func (p *VirtualPort) Read(b []byte) (int, error) {
	if p.Err != nil {
		return 0, p.Err
	}
	p.arrived = p.Sent(p.arrived, p.Clock.At)
	n := copy(b, p.arrived)
	p.arrived = p.arrived[:copy(p.arrived, p.arrived[n:])]
	return n, nil
}

func (p *VirtualPort) Write(b []byte) (int, error) {
	if p.Received != nil {
		p.Received(b, p.Clock.At)
	}
	return len(b), nil
}

// Wait moves the clock until there is something to read.
func (p *VirtualPort) Wait(timeout time.Duration) {
	for deadline := p.Clock.At.Add(timeout); len(p.arrived) == 0 && p.Clock.At < deadline; {
		p.Clock.At = p.Clock.At.Add(50 * time.Microsecond)
		p.arrived = p.Sent(p.arrived, p.Clock.At)
	}
}

// Close does nothing.
func (p *VirtualPort) Close() error { return nil }

// Drain reads until the device has been silent for the time quiet. It reports false if that has not happened within
// the limit.
func Drain(p Port, clock Clock, quiet, limit time.Duration) (bool, error) {
	buffer := make([]byte, 4096)
	began := clock.Now()
	for heard := began; clock.Now().Sub(heard) < quiet; {
		p.Wait(quiet / 2)
		if n, err := p.Read(buffer); err != nil {
			return false, err
		} else if n > 0 {
			heard = clock.Now()
		}
		if heard.Sub(began) > limit {
			return false, nil
		}
	}
	return true, nil
}

// RunUntil polls d as it asks to be, and drops its readings. It reports whether done became true within the limit.
func RunUntil(d Device, clock Clock, limit time.Duration, done func() bool) (bool, error) {
	for deadline := clock.Now().Add(limit); !done(); {
		if clock.SleepUntil(d.Due()); clock.Now() > deadline {
			return false, nil
		}
		if err := d.Poll(&Capture{}); err != nil {
			return false, err
		}
	}
	return true, nil
}
