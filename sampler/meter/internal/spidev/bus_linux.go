// Package spidev reaches one chip through Linux's /dev/spidevB.C, in SPI mode 0. periph's driver is not used, for the
// reasons that package i2cdev gives.
package spidev

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// From linux/spi/spidev.h. The size of the transfers is added to ioctlMessage.
const (
	ioctlSetMode = 0x40016b01
	ioctlMessage = 0x40006b00
)

type transfer struct {
	send, receive uint64
	length, hertz uint32
	_             uint16
	wordBits      uint8
	// deselect raises chip select before the next transfer. After the last one it would keep it low.
	deselect uint8
	_        [4]byte
}

// A Bus is an open chip select.
type Bus struct {
	file  *os.File
	fd    uintptr
	hertz uint32
	// The kernel is given the addresses of frames, which is on the heap and never moves.
	frames    [][3]byte
	transfers []transfer
}

// Path returns the device file of a chip select.
func Path(bus, chipSelect int) string { return fmt.Sprintf("/dev/spidev%d.%d", bus, chipSelect) }

// Open opens a chip select, unless another Leadfoot has it.
func Open(bus, chipSelect int, hertz uint32) (*Bus, error) {
	path := Path(bus, chipSelect)
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no %s; on a Raspberry Pi, run \"sudo raspi-config nonint do_spi 0\". "+
			"If the kernel's mcp320x driver has the chip, remove its overlay from config.txt", path)
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%w; use sudo, or run \"sudo usermod -aG spi $USER\" and log in again", err)
	case err != nil:
		return nil, err
	}
	b := &Bus{file: file, fd: file.Fd(), hertz: hertz}
	if err = unix.Flock(int(b.fd), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		err = fmt.Errorf("another leadfoot is reading %s; wait for it to end", path)
	} else if err = unix.IoctlSetPointerInt(int(b.fd), ioctlSetMode, 0); err != nil {
		err = fmt.Errorf("setting %s to SPI mode 0: %w", path, err)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return b, nil
}

// Exchange sends each frame with a chip select of its own, and replaces it with what came back.
func (b *Bus) Exchange(frames [][3]byte) error {
	b.frames, b.transfers = append(b.frames[:0], frames...), b.transfers[:0]
	for i := range b.frames {
		at := uint64(uintptr(unsafe.Pointer(&b.frames[i])))
		b.transfers = append(b.transfers, transfer{
			send: at, receive: at, length: 3, hertz: b.hertz, wordBits: 8, deselect: 1,
		})
	}
	b.transfers[len(frames)-1].deselect = 0
	request := ioctlMessage | uintptr(len(frames))*unsafe.Sizeof(transfer{})<<16
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, b.fd, request, uintptr(unsafe.Pointer(&b.transfers[0])))
	runtime.KeepAlive(b)
	if errno != 0 {
		return fmt.Errorf("%s: %w", b.file.Name(), errno)
	}
	copy(frames, b.frames)
	return nil
}

// Close releases the chip select.
func (b *Bus) Close() error { return b.file.Close() }
