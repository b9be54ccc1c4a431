package vcio

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ioctlProperty is _IOWR(100, 0, char *), so it depends on a pointer's size.
const ioctlProperty = 3<<30 | unsafe.Sizeof(uintptr(0))<<16 | 100<<8

// exchange sends a message, which the reply overwrites.
func exchange(mailbox *os.File, message unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, mailbox.Fd(), ioctlProperty, uintptr(message)); errno != 0 {
		return errno
	}
	return nil
}
