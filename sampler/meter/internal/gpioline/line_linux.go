// Package gpioline waits for the edges of a GPIO input.
//
// periph's host drivers are not used. They drop the kernel's time stamp, which is
// what places a conversion. They also close descriptor 0 when one chip has two
// names, as gpiochip0 and gpiochip4 on Raspberry Pi OS.
package gpioline

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"leadfoot/recording"
)

// From linux/gpio.h. Events are on CLOCK_MONOTONIC unless a flag says otherwise.
const (
	flagInput   = 1 << 2
	flagFalling = 1 << 5
	flagPullUp  = 1 << 8
)

// A Line is an input with a pull-up, which reports its falling edges.
type Line struct {
	fd     int
	events [16]unix.GPIOV2LineEvent
}

// Open claims a line by its name, such as "GPIO17", or as "gpiochip0/17". A bare
// number is a Raspberry Pi's GPIO number.
func Open(name string) (*Line, error) {
	path, offset, err := find(name)
	if err != nil {
		return nil, err
	}
	chip, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("the ready pin: %w; use sudo, or join the group gpio", err)
	}
	defer func() { _ = chip.Close() }() // The line has a descriptor of its own.
	request := &unix.GPIOV2LineRequest{Num_lines: 1,
		Config: unix.GPIOV2LineConfig{Flags: flagInput | flagFalling | flagPullUp}}
	request.Offsets[0] = uint32(offset)
	copy(request.Consumer[:], "leadfoot")
	if err := ioctl(chip, unix.GPIO_V2_GET_LINE_IOCTL, unsafe.Pointer(request)); err != nil {
		return nil, fmt.Errorf("claiming the ready pin %s: %w; it must be a free line, on Linux 5.10 or later",
			name, err)
	}
	return &Line{fd: int(request.Fd)}, nil
}

func find(name string) (path string, offset int, err error) {
	if chip, number, ok := strings.Cut(name, "/"); ok {
		if offset, err = strconv.Atoi(number); err == nil && offset >= 0 && strings.HasPrefix(chip, "gpiochip") {
			return "/dev/" + chip, offset, nil
		}
	}
	chips, _ := filepath.Glob("/dev/gpiochip*") // The pattern is well formed.
	for _, chip := range chips {
		for offset, called := range lineNames(chip) {
			if strings.EqualFold(called, name) || called == "GPIO"+name {
				return chip, offset, nil
			}
		}
	}
	return "", 0, fmt.Errorf("no GPIO line that this user may open is called %q; gpioinfo lists them. "+
		"Write ready=GPIO17 or ready=gpiochip0/17", name)
}

// lineNames returns the names of a chip's lines in order, or none if this user may not ask.
func lineNames(path string) (names []string) {
	chip, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = chip.Close() }() // It is only read.
	for {
		// The kernel refuses the offset after the last line.
		info := unix.GPIOV2LineInfo{Offset: uint32(len(names))}
		if ioctl(chip, unix.GPIO_V2_GET_LINEINFO_IOCTL, unsafe.Pointer(&info)) != nil {
			return names
		}
		names = append(names, unix.ByteSliceToString(info.Name[:]))
	}
}

func ioctl(chip *os.File, request uintptr, argument unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, chip.Fd(), request, uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}

// Edge returns the time of the latest edge that it has not yet returned, waiting
// for one if need be. After the timeout it returns zero.
func (l *Line) Edge(timeout time.Duration) (recording.Time, error) {
	const size = int(unsafe.Sizeof(l.events[0]))
	var latest recording.Time
	for {
		fds := [1]unix.PollFd{{Fd: int32(l.fd), Events: unix.POLLIN}}
		ready, err := unix.Poll(fds[:], int(timeout.Milliseconds()))
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || ready == 0 {
			return latest, err
		}
		n, err := unix.Read(l.fd, unsafe.Slice((*byte)(unsafe.Pointer(&l.events)), len(l.events)*size))
		if err != nil || n < size {
			return 0, fmt.Errorf("reading the ready pin: %w", errors.Join(err, unix.EIO))
		}
		if latest = recording.Time(l.events[n/size-1].Timestamp_ns); n/size < len(l.events) {
			return latest, nil
		}
		timeout = 0
	}
}

// Close releases the line.
func (l *Line) Close() error { return unix.Close(l.fd) }
