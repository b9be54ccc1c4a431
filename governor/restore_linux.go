package governor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/governor/internal/cpufreq"
	"leadfoot/governor/internal/journal"
	"leadfoot/internal/caller"
)

// lockPatience is the time allowed to an instance that is on its way out.
var lockPatience = 2 * time.Second

// A Setting is a file and the value that it was given back.
type Setting struct{ Path, Value string }

// Restore puts back what a run left changed because both of its processes were
// killed, and returns that: nothing, if no run did. root is where sys and run
// are, and empty for "/". It refuses while a run is governing.
func Restore(root string) ([]Setting, error) {
	tree, err := openTree(root)
	if err != nil {
		return nil, err
	}
	return restore(tree, lockPatience)
}

func restore(tree cpufreq.Tree, patience time.Duration) ([]Setting, error) {
	if !journal.Exists(tree) {
		return nil, nil
	}
	lock, err := journal.Lock(tree, patience)
	if err != nil {
		return nil, explain(err)
	}
	written, err := journal.Restore(tree)
	var settings []Setting
	for _, s := range written {
		if value := strings.TrimSpace(s.Value); value != "<unsupported>" {
			settings = append(settings, Setting{tree.Path(s.Path), value})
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
		return "", fmt.Errorf("looking at the root: %w", err)
	}
	return cpufreq.Tree(root), nil
}

// explain adds the way out to a refusal by the system.
func explain(err error) error {
	switch {
	case errors.Is(err, fs.ErrPermission) && caller.Sudo() == nil:
		return fmt.Errorf("%w; setting the frequency needs root, so use sudo", err)
	case errors.Is(err, unix.EROFS):
		return fmt.Errorf("%w; in a container, mount the host's /sys and /run writable and name their folder with --root", err)
	}
	return err
}
