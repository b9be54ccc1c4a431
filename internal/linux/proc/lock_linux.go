package proc

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Lock takes the right to change the process's settings. It lasts until every process that has the file has closed
// it or died. The lock is on the file of the process's memory, so only those who may read that can hold it, and
// the process itself notices nothing.
func (p Process) Lock() (*os.File, error) {
	f, err := os.Open(p.path("mem"))
	if errors.Is(err, os.ErrPermission) {
		return nil, fmt.Errorf("%w; run Leadfoot with sudo", err)
	} else if err != nil {
		return nil, err
	}
	// The holder may be just about to finish.
	for range 50 {
		if err = unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	if errors.Is(err, unix.EWOULDBLOCK) {
		err = fmt.Errorf("another leadfoot is experimenting on process %d; wait for it to end, or stop it", p)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}
