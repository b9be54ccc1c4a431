package boards

import (
	"os"
	"unsafe"

	"leadfoot/internal/linux/sysfs"
	"leadfoot/internal/linux/vcio"
)

const tagGetThrottled = 0x00030046

// openMailbox returns a Pi's firmware mailbox, or nil if it does not answer.
func openMailbox(tree sysfs.Dir) *os.File {
	f, err := tree.Open("dev/vcio")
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
	err := vcio.Exchange(mailbox, unsafe.Pointer(&message))
	return int64(message[5]), err == nil && message[1] == vcio.Replied
}
