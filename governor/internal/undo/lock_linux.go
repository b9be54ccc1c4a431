package undo

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/governor/internal/cpufreq"
	"leadfoot/internal/linux/journal"
)

// ErrBusy says that another instance holds the lock.
var ErrBusy = errors.New("another leadfoot is governing this board")

// Lock takes the right to change the board and its journal. It lasts until every
// process that has the file has closed it or died. timeout is the time to
// allow an instance that is just putting things back.
func Lock(tree cpufreq.Tree, timeout time.Duration) (*os.File, error) {
	if err := tree.Rights().MkdirAll(tree.Path(journal.Folder), 0o755); err != nil {
		return nil, err
	}
	// Whoever can open the file can lock it, so nobody else may.
	f, err := tree.Rights().OpenFile(tree.Path(journal.Folder, "lock"), os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	await(timeout, func() bool {
		err = unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		return !errors.Is(err, unix.EWOULDBLOCK)
	})
	if errors.Is(err, unix.EWOULDBLOCK) {
		holder, _ := io.ReadAll(io.LimitReader(f, 16))
		err = fmt.Errorf("%w (process %s); wait for it to end, or stop it", ErrBusy, holder)
	}
	if err == nil {
		err = f.Truncate(0)
	}
	if err == nil {
		_, err = f.WriteString(strconv.Itoa(os.Getpid()))
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// await polls until done, or until timeout has run out.
func await(timeout time.Duration, done func() bool) {
	for deadline := time.Now().Add(timeout); !done() && time.Now().Before(deadline); {
		time.Sleep(2 * time.Millisecond)
	}
}
