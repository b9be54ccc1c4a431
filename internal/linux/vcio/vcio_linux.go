// Package vcio talks to a Raspberry Pi's firmware through its mailbox device.
package vcio

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Replied is the status of a message that the firmware has answered.
const Replied = 0x80000000

// ioctlProperty is _IOWR(100, 0, char *), so it depends on a pointer's size.
const ioctlProperty = 3<<30 | unsafe.Sizeof(uintptr(0))<<16 | 100<<8

// Exchange sends a message, which the reply overwrites. A message starts with
// two 32-bit words: its size in bytes and its status.
func Exchange(mailbox *os.File, message unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, mailbox.Fd(), ioctlProperty, uintptr(message)); errno != 0 {
		return errno
	}
	return nil
}
