package remote

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/internal/caller"
)

// keptFor is how long a copy stays on the board after its last use.
const keptFor = 14 * 24 * time.Hour

// copies is the folder of the files that were sent to the board. Each is in a folder that is named after its digest.
type copies struct {
	dir string
	// rights are those of the user who logged in, even if programs run as root.
	rights caller.Rights
	lock   *os.File

	// part is the file that is arriving, or nil. It still lacks left bytes.
	part         *os.File
	path, digest string
	left         int64
}

func newCopies(dir string) *copies { return &copies{dir: dir, rights: caller.Tree(dir)} }

// claim reports whether the board is now this link's alone. It then removes the copies that have not been used lately.
func (c *copies) claim(wait bool) (claimed bool, err error) {
	if c.lock == nil {
		if err = c.rights.MkdirAll(c.dir, 0o700); err == nil {
			c.lock, err = c.rights.Open(c.dir)
		}
		if err != nil {
			return false, err
		}
	}
	how := unix.LOCK_EX | unix.LOCK_NB
	if wait {
		how = unix.LOCK_EX
	}
	// Any other error is a file system without locks.
	if err := unix.Flock(int(c.lock.Fd()), how); errors.Is(err, unix.EWOULDBLOCK) {
		return false, nil
	}
	return true, c.rights.Do(c.removeOld)
}

func (c *copies) removeOld() error {
	if self, err := os.Executable(); err == nil && filepath.Dir(filepath.Dir(self)) == c.dir {
		markUsed(self)
	}
	entries, err := os.ReadDir(c.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keptFor {
			_ = os.RemoveAll(filepath.Join(c.dir, entry.Name())) // What stays only takes space.
		}
	}
	return err
}

func markUsed(path string) {
	_ = os.Chtimes(filepath.Dir(path), time.Time{}, time.Now()) // At worst it is copied again.
}

// find returns the path for a copy, and whether a good one is there. If not, add must be given its content.
func (c *copies) find(name, digest string, size int64) (path string, found bool, err error) {
	c.discard()
	c.path, c.digest, c.left = filepath.Join(c.dir, digest, name), "sha256:"+digest, size
	if trial.FileDigest(c.path) == c.digest {
		markUsed(c.path)
		return c.path, true, nil
	}
	if err = c.rights.MkdirAll(filepath.Dir(c.path), 0o700); err == nil {
		c.part, err = c.rights.OpenFile(c.path+".tmp", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o700)
	}
	if err != nil {
		return "", false, c.giveUp(err)
	}
	return c.path, false, c.add(nil)
}

// add takes the next piece. After the last one the copy is on the card, so that no write lands in a run's readings.
func (c *copies) add(piece []byte) error {
	_, err := c.part.Write(piece)
	if c.left -= int64(len(piece)); err == nil && c.left <= 0 {
		err = c.commit()
	}
	if err != nil {
		return c.giveUp(err)
	}
	return nil
}

func (c *copies) commit() error {
	if err := errors.Join(c.part.Sync(), c.part.Close()); err != nil {
		return err
	}
	if trial.FileDigest(c.part.Name()) != c.digest {
		return fmt.Errorf("the copy of %s differs from the file; if that was being written, try again",
			filepath.Base(c.path))
	}
	if err := c.rights.Do(func() error { return os.Rename(c.part.Name(), c.path) }); err != nil {
		return err
	}
	c.part = nil
	return nil
}

func (c *copies) giveUp(err error) error {
	if c.discard(); errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
		return errFull
	}
	return err
}

// discard removes a copy that has not arrived whole.
func (c *copies) discard() {
	if c.part != nil {
		_, _ = c.part.Close(), c.rights.Remove(c.part.Name()) // Age removes what is left.
		c.part = nil
	}
}
