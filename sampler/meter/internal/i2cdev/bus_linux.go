// Package i2cdev is an i2c.Bus on Linux's /dev/i2c-N.
//
// periph's host drivers are not used. Starting them can close descriptor 0. Their
// Tx turns the addresses of stack variables into integers several calls before
// the ioctl, so the kernel gets a stale address when the stack moves, and they
// flatten the errno to text.
package i2cdev

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
	"periph.io/x/conn/v3/physic"

	"leadfoot/internal/linux/sysfs"
)

// From linux/i2c-dev.h and linux/i2c.h.
const (
	ioctlFunctions = 0x0705
	ioctlTransfer  = 0x0707
	plainTransfers = 0x1
	flagRead       = 0x1
)

type message struct {
	addr, flags, length uint16
	data                *byte
}

type transfer struct {
	messages *message
	count    uint32
}

// A Bus is an open adapter on which one address is ours.
type Bus struct {
	file     *os.File
	fd       uintptr
	messages [2]message
	transfer transfer
	// oneMessage is set once the adapter has refused a repeated start.
	oneMessage bool
}

// Path returns the device file of a bus.
func Path(number int) string { return fmt.Sprintf("/dev/i2c-%d", number) }

// Open opens a bus to talk to the chip at addr, unless a kernel driver or
// another Leadfoot has that chip. sysfs is looked up under root.
func Open(root string, number int, addr uint16) (*Bus, error) {
	// I2C_RDWR, unlike I2C_SLAVE, does not ask whether the address is taken.
	client := fmt.Sprintf("%d-%04x", number, addr)
	devices := sysfs.Root(root).Sub("sys/bus/i2c/devices")
	if link, err := devices.Rights().Readlink(devices.Path(client, "driver")); err == nil {
		driver := filepath.Base(link)
		return nil, fmt.Errorf("the kernel's %s driver owns address %#x on bus %d; "+
			"read it through the iio or hwmon meter, "+
			"or release it: echo %s | sudo tee /sys/bus/i2c/drivers/%s/unbind", driver, addr, number, client, driver)
	}
	file, err := os.OpenFile(Path(number), os.O_RDWR, 0)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no %s; %s", Path(number), alternatives(devices))
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%w; use sudo, or run \"sudo usermod -aG i2c $USER\" and log in again", err)
	case err != nil:
		return nil, err
	}
	b := &Bus{file: file, fd: file.Fd()}
	if err := b.claim(addr); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return b, nil
}

func (b *Bus) claim(addr uint16) error {
	var functions uint // C's unsigned long.
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, b.fd, ioctlFunctions, uintptr(unsafe.Pointer(&functions)))
	if errno != 0 {
		return fmt.Errorf("%s is not an I2C bus: %w", b, errno)
	}
	if functions&plainTransfers == 0 {
		return fmt.Errorf("%s speaks only SMBus; use a header's bus or a USB bridge with plain I2C transfers", b)
	}
	// A lock on the byte at the chip's address leaves the bus's other chips free.
	lock := unix.Flock_t{Type: unix.F_WRLCK, Whence: io.SeekStart, Start: int64(addr), Len: 1}
	if err := unix.FcntlFlock(b.fd, unix.F_OFD_SETLK, &lock); errors.Is(err, unix.EAGAIN) {
		return fmt.Errorf("another leadfoot is reading address %#x on %s; wait for it to end", addr, b)
	}
	return nil
}

// alternatives says what to do about a bus that is not there.
func alternatives(devices sysfs.Dir) string {
	var found []string
	for _, bus := range sysfs.Root("/").Sub("dev").Numbered("i2c-") {
		// A USB bridge is known by its name; its number moves.
		name := devices.Text(fmt.Sprint("i2c-", bus.Number), "name")
		found = append(found, fmt.Sprintf("bus=%d (%s)", bus.Number, name))
	}
	const enable = "on a Raspberry Pi, run \"sudo raspi-config nonint do_i2c 0\"; elsewhere, \"sudo modprobe i2c-dev\""
	if len(found) == 0 {
		return enable
	}
	return "this machine has " + strings.Join(found, ", ") + ". To enable another: " + enable
}

func (b *Bus) String() string { return b.file.Name() }

// Tx writes w and then reads r, after a repeated start. Its error is the errno.
//
// Some adapters have no repeated start, such as revision 1 of the CP2112. They get two
// transfers, which is safe because our chips keep their register pointer over a stop.
func (b *Bus) Tx(addr uint16, w, r []byte) error {
	if !b.oneMessage {
		if err := b.send(addr, w, r); !errors.Is(err, unix.EOPNOTSUPP) {
			return err
		}
		b.oneMessage = true
	}
	if err := b.send(addr, w, nil); err != nil {
		return err
	}
	return b.send(addr, nil, r)
}

// send makes one transfer.
func (b *Bus) send(addr uint16, w, r []byte) error {
	messages := b.messages[:0]
	if len(w) > 0 {
		messages = append(messages, message{addr, 0, uint16(len(w)), &w[0]})
	}
	if len(r) > 0 {
		messages = append(messages, message{addr, flagRead, uint16(len(r)), &r[0]})
	}
	if len(messages) == 0 {
		return nil
	}
	// Storing real pointers in b puts the buffers on the heap, which never moves.
	b.transfer = transfer{&b.messages[0], uint32(len(messages))}
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, b.fd, ioctlTransfer, uintptr(unsafe.Pointer(&b.transfer)))
	runtime.KeepAlive(b)
	if errno != 0 {
		return errno
	}
	return nil
}

// SetSpeed fails: on Linux the device tree sets a bus's clock.
func (b *Bus) SetSpeed(physic.Frequency) error { return errors.ErrUnsupported }

// Close releases the bus and the address.
func (b *Bus) Close() error { return b.file.Close() }
