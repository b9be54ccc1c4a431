package cpufreq

import (
	"encoding/binary"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"leadfoot/internal/caller"
)

// Writers notices when another program writes to an attribute.
//
// Reading a limit cannot show that. The kernel keeps one request for all
// programs, and shows only the limit in effect, which follows a write a little
// later and is also lowered by heat. One goroutine uses a Writers.
type Writers struct {
	fd int
	// others holds, for each watch, whether another program has written.
	others map[int32]*bool
	events [64 * unix.SizeofInotifyEvent]byte
}

// NewWriters returns a Writers that lasts as long as the process.
func NewWriters() (*Writers, error) {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("watching for other programs that set the frequency: %w; "+
			"raise fs.inotify.max_user_instances", err)
	}
	return &Writers{fd: fd, others: map[int32]*bool{}}, nil
}

// Watch has [Writers.Look] set *written once another program has written to a.
func (w *Writers) Watch(a *Attribute, written *bool) error {
	var watch int
	err := caller.Setting(a.path).Do(func() (err error) {
		watch, err = unix.InotifyAddWatch(w.fd, a.path, unix.IN_MODIFY)
		return err
	})
	if err != nil {
		return fmt.Errorf("watching %s for other programs: %w; raise fs.inotify.max_user_watches", a.path, err)
	}
	w.others[int32(watch)] = written
	return nil
}

// Look takes in the writes since the last look. Those to the attribute that was
// watched with own, which may be nil, are the caller's. It does not allocate.
func (w *Writers) Look(own *bool) {
	// The call cannot wait, so the runtime need not know of it.
	size := uintptr(len(w.events))
	n, _, errno := unix.RawSyscall(unix.SYS_READ, uintptr(w.fd), uintptr(unsafe.Pointer(&w.events)), size)
	if errno != 0 {
		return
	}
	// The events of a file have no name, so all are of one size.
	for events := w.events[:n]; len(events) > 0; events = events[unix.SizeofInotifyEvent:] {
		if written := w.others[int32(binary.NativeEndian.Uint32(events))]; written != nil && written != own {
			*written = true
		}
	}
}
