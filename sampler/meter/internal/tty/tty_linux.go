package tty

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/sampler/meter/internal/device"
)

type port struct {
	fd   int
	path string
}

// Open puts the line at path in raw mode, and drops what it had received.
func Open(path string, baud int) (device.Port, error) {
	fd, err := open(path)
	switch {
	case errors.Is(err, unix.ENOENT):
		hint := "no USB serial device is plugged in"
		if found, _ := filepath.Glob("/dev/tty[AU][CS][MB]*"); len(found) > 0 {
			hint = "this machine has " + strings.Join(found, ", ")
		}
		return nil, fmt.Errorf("there is no %s; %s", path, hint)
	case errors.Is(err, unix.EACCES):
		return nil, fmt.Errorf("%s: %w; use sudo, or run \"sudo usermod -aG dialout $USER\" and log in again",
			path, err)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	p := &port{fd, path}
	if err := p.configure(baud); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// OpenPlain opens a device that reads like a serial line and has no settings, such as hidraw. It uses the process's
// own rights, so the caller must know that the device is a meter.
func OpenPlain(path string) (device.Port, error) {
	fd, err := unix.Open(path, openFlags, 0)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	p := &port{fd, path}
	if err := p.claim(); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *port) claim() error {
	if err := unix.Flock(p.fd, unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		return fmt.Errorf("another program is reading %s; close it first", p.path)
	}
	return nil
}

func (p *port) configure(baud int) error {
	t, err := unix.IoctlGetTermios(p.fd, unix.TCGETS2)
	if err != nil {
		return fmt.Errorf("%s is not a serial line: %w; \"leadfoot import\" reads a log that is in a file", p.path, err)
	}
	if err := p.claim(); err != nil {
		return err
	}
	// A byte with a framing error is kept, as a zero, so that it spoils its line.
	t.Iflag, t.Oflag, t.Lflag = unix.INPCK, 0, 0
	t.Cflag = t.Cflag&unix.HUPCL | unix.CS8 | unix.CREAD | unix.CLOCAL | unix.BOTHER
	t.Ispeed, t.Ospeed = uint32(baud), uint32(baud)
	t.Cc[unix.VMIN], t.Cc[unix.VTIME] = 1, 0
	err = errors.Join(unix.IoctlSetTermios(p.fd, unix.TCSETS2, t), unix.IoctlSetInt(p.fd, unix.TCFLSH, unix.TCIFLUSH))
	if err != nil {
		return fmt.Errorf("setting %s to %d baud: %w", p.path, baud, err)
	}
	return nil
}

func (p *port) Read(b []byte) (int, error) {
	n, err := unix.Read(p.fd, b)
	switch {
	case n > 0:
		return n, nil
	case errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR):
		return 0, nil
	}
	return 0, fmt.Errorf("%s was unplugged", p.path)
}

func (p *port) Write(b []byte) (int, error) {
	n, err := unix.Write(p.fd, b)
	if err != nil {
		return 0, fmt.Errorf("writing to %s: %w", p.path, err)
	}
	return n, nil
}

func (p *port) Wait(timeout time.Duration) {
	fds := [1]unix.PollFd{{Fd: int32(p.fd), Events: unix.POLLIN}}
	_, _ = unix.Poll(fds[:], int(timeout.Milliseconds())) // The read that follows reports any fault.
}

func (p *port) Close() error { return unix.Close(p.fd) }
