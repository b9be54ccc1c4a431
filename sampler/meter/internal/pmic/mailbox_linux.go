package pmic

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/vcio"
)

const tagCommand = 0x00030080

// A message is the mailbox's buffer. The reply replaces the command in text.
type message struct {
	size, status                   uint32
	tag, capacity, length, failure uint32
	text                           [4096]byte
	end                            uint32
}

type mailbox struct {
	*os.File
	message message
}

// OpenMailbox opens the firmware's device under root.
func OpenMailbox(root string) (Firmware, error) {
	file, err := os.Open(filepath.Join(root, "dev/vcio_gencmd"))
	if err != nil {
		file, err = os.Open(filepath.Join(root, "dev/vcio"))
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("there is no /dev/vcio; the PMIC needs a Raspberry Pi 5 with Raspberry Pi's own kernel")
	case err != nil:
		return nil, fmt.Errorf("%w; use sudo, or run \"sudo usermod -aG video $USER\" and log in again", err)
	}
	return &mailbox{File: file}, nil
}

func (b *mailbox) Ask(command string) (string, error) {
	m := &b.message
	*m = message{size: uint32(unsafe.Sizeof(*m)), tag: tagCommand, capacity: uint32(len(m.text))}
	copy(m.text[:], command)
	if err := vcio.Exchange(b.File, unsafe.Pointer(m)); err != nil {
		return "", fmt.Errorf("asking the firmware through %s: %w", b.Name(), err)
	}
	reply := unix.ByteSliceToString(m.text[:])
	if m.status != vcio.Replied || m.failure != 0 {
		return "", fmt.Errorf("the firmware refuses %s, which only a Raspberry Pi 5 knows; it says %.60q",
			command, reply)
	}
	return reply, nil
}
