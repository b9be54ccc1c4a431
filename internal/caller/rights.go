package caller

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Rights are those with which a path is opened. The zero value stands for the
// process's own.
type Rights struct{ user *User }

func callers() Rights { return Rights{Sudo()} }

// Tree returns the rights for the files below root, which stands for "/". Only
// the machine's own tree is used as root. Any other is a user's path.
func Tree(root string) Rights {
	if root == "" || filepath.Clean(root) == "/" {
		return Rights{}
	}
	return callers()
}

// Setting is like [Tree] for the full path of a kernel's setting, or of a journal
// of such settings. No user can make a file or a link where the machine keeps them.
func Setting(path string) Rights {
	path = filepath.Clean(path)
	if strings.HasPrefix(path, "/sys/devices/") || strings.HasPrefix(path, "/run/leadfoot/") {
		return Rights{}
	}
	return callers()
}

// Do calls f with these rights. They hold on the calling goroutine only, so f
// must not open a path on another goroutine, or start a process. Files that f
// opens stay usable afterwards. Calls may be nested.
func (r Rights) Do(f func() error) error {
	if r.user == nil || os.Geteuid() != 0 {
		return f()
	}
	err := r.user.onThread(f)
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w (under sudo your paths are opened with your own rights, unless %s=1)", err, keepRoot)
	}
	return err
}

// OpenFile is [os.OpenFile] with these rights.
func (r Rights) OpenFile(path string, flag int, perm fs.FileMode) (f *os.File, err error) {
	err = r.Do(func() error { f, err = os.OpenFile(path, flag, perm); return err })
	return f, err
}

// Open is [os.Open] with these rights.
func (r Rights) Open(path string) (*os.File, error) { return r.OpenFile(path, os.O_RDONLY, 0) }

// ReadFile is [os.ReadFile] with these rights.
func (r Rights) ReadFile(path string) (data []byte, err error) {
	err = r.Do(func() error { data, err = os.ReadFile(path); return err })
	return data, err
}

// ReadDir is [os.ReadDir] with these rights.
func (r Rights) ReadDir(path string) (entries []fs.DirEntry, err error) {
	err = r.Do(func() error { entries, err = os.ReadDir(path); return err })
	return entries, err
}

// Glob is [filepath.Glob] with these rights.
func (r Rights) Glob(pattern string) (paths []string, err error) {
	err = r.Do(func() error { paths, err = filepath.Glob(pattern); return err })
	return paths, err
}

// Stat is [os.Stat] with these rights.
func (r Rights) Stat(path string) (info fs.FileInfo, err error) {
	err = r.Do(func() error { info, err = os.Stat(path); return err })
	return info, err
}

// Lstat is [os.Lstat] with these rights.
func (r Rights) Lstat(path string) (info fs.FileInfo, err error) {
	err = r.Do(func() error { info, err = os.Lstat(path); return err })
	return info, err
}

// Readlink is [os.Readlink] with these rights.
func (r Rights) Readlink(path string) (target string, err error) {
	err = r.Do(func() error { target, err = os.Readlink(path); return err })
	return target, err
}

// MkdirAll is [os.MkdirAll] with these rights.
func (r Rights) MkdirAll(path string, perm fs.FileMode) error {
	return r.Do(func() error { return os.MkdirAll(path, perm) })
}

// Remove is [os.Remove] with these rights.
func (r Rights) Remove(path string) error { return r.Do(func() error { return os.Remove(path) }) }

// Do calls f with the caller's rights; see [Rights.Do]. It serves for whatever
// has no function here, such as [os.RemoveAll] or opening a recording.
func Do(f func() error) error { return callers().Do(f) }

// Open opens a user's file for reading.
func Open(path string) (*os.File, error) { return OpenFile(path, os.O_RDONLY, 0) }

// OpenFile is [os.OpenFile] with the caller's rights. A name such as /dev/stdin
// gives the stream that Leadfoot was started with, even if sudo made it root's.
func OpenFile(path string, flag int, perm fs.FileMode) (*os.File, error) {
	f, err := callers().OpenFile(path, flag, perm)
	if errors.Is(err, fs.ErrPermission) {
		if stream := inherited(path); stream != nil {
			return stream, nil
		}
	}
	return f, err
}

// Create makes a new file with the caller's rights, and refuses one that exists.
// It is for a file that is of use while it grows; otherwise see [NewOutput].
func Create(path string) (*os.File, error) {
	f, err := OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return nil, taken(path)
	}
	return f, err
}

func taken(path string) error {
	return fmt.Errorf("%s: %w; choose another name with -o, or pass --force to replace it", path, fs.ErrExist)
}

// ReadFile is [os.ReadFile] with the caller's rights.
func ReadFile(path string) ([]byte, error) { return callers().ReadFile(path) }

// ReadDir is [os.ReadDir] with the caller's rights.
func ReadDir(path string) ([]fs.DirEntry, error) { return callers().ReadDir(path) }

// Stat is [os.Stat] with the caller's rights.
func Stat(path string) (fs.FileInfo, error) { return callers().Stat(path) }

// Lstat is [os.Lstat] with the caller's rights.
func Lstat(path string) (fs.FileInfo, error) { return callers().Lstat(path) }

// MkdirAll is [os.MkdirAll] with the caller's rights.
func MkdirAll(path string) error { return callers().MkdirAll(path, 0o777) }

// Remove is [os.Remove] with the caller's rights.
func Remove(path string) error { return callers().Remove(path) }
