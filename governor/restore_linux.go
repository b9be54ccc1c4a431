package governor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/governor/internal/cpufreq"
	"leadfoot/governor/internal/undo"
	"leadfoot/internal/caller"
	"leadfoot/internal/linux/journal"
	"leadfoot/internal/linux/sysfs"
)

// lockTimeout is the time allowed to an instance that is on its way out.
var lockTimeout = 2 * time.Second

// Restore puts back what a run left changed because both of its processes were
// killed, and returns that: nothing, if no run did. root is where sys and run
// are, and empty for "/". It refuses while a run is governing.
func Restore(root string) ([]journal.Setting, error) {
	tree, err := openTree(root)
	if err != nil {
		return nil, err
	}
	return restore(tree, lockTimeout)
}

func restore(tree cpufreq.Tree, timeout time.Duration) ([]journal.Setting, error) {
	if !undo.Journal(tree).Exists() && !undo.SwitchJournal(tree).Exists() {
		return nil, nil
	}
	lock, err := undo.Lock(tree, timeout)
	if err != nil {
		return nil, withAdvice(err)
	}
	written, err := undo.RestoreAll(tree)
	var settings []journal.Setting
	for _, s := range written {
		if s.Value != "<unsupported>" {
			settings = append(settings, journal.Setting{Path: tree.Path(s.Path), Value: s.Value})
		}
	}
	return settings, errors.Join(err, lock.Close())
}

func openTree(root string) (cpufreq.Tree, error) {
	root, err := filepath.Abs(cmp.Or(root, "/"))
	if err == nil {
		_, err = caller.Tree(root).Stat(root + "/")
	}
	if err != nil {
		return cpufreq.Tree{}, fmt.Errorf("looking at the root: %w", err)
	}
	return cpufreq.Tree{Dir: sysfs.Root(root)}, nil
}

// withAdvice adds the way out to a refusal by the system.
func withAdvice(err error) error {
	switch {
	case errors.Is(err, fs.ErrPermission) && caller.Sudo() == nil:
		return fmt.Errorf("%w; setting the frequency needs root, so use sudo", err)
	case errors.Is(err, unix.EROFS):
		return fmt.Errorf("%w; in a container, "+
			"mount the host's /sys and /run writable and name their folder with --root", err)
	}
	return err
}
