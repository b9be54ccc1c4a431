package boards

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// mailboxProperty is _IOWR(100, 0, char *), so it depends on the size of a
	// pointer.
	mailboxProperty = 3<<30 | unsafe.Sizeof(uintptr(0))<<16 | 100<<8
	tagGetThrottled = 0x00030046
	mailboxSuccess  = 0x80000000
)

// openMailbox returns a Pi's firmware mailbox, or nil if it does not answer.
func openMailbox(t tree) *os.File {
	f, err := os.Open(t.path("dev/vcio"))
	if err != nil {
		return nil
	}
	if _, ok := askFlags(f); !ok {
		_ = f.Close() // Nothing was written.
		return nil
	}
	return f
}

func askFlags(mailbox *os.File) (int64, bool) {
	// Size, status, tag, the value's size, the tag's status, value, end. The
	// value that is sent names the flags to clear, so it stays zero.
	message := [7]uint32{28, 0, tagGetThrottled, 4, 0, 0, 0}
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, mailbox.Fd(), mailboxProperty, uintptr(unsafe.Pointer(&message)))
	return int64(message[5]), errno == 0 && message[1] == mailboxSuccess
}
