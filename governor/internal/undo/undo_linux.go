// Package undo puts back what a policy has changed, from the governor's journal.
//
// Take the [Lock] first, and then call [Restore]. A limit that another program has
// set in the meantime is left alone.
package undo

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"leadfoot/governor/internal/cpufreq"
	"leadfoot/internal/linux/journal"
	"leadfoot/internal/linux/sysfs"
)

// applyTimeout is the time allowed for the kernel's worker to apply a limit.
const applyTimeout = 2 * time.Second

// Journal returns the governor's journal, empty. Its settings are put back in the
// order in which they are noted.
func Journal(tree cpufreq.Tree) *journal.Journal { return journal.New(tree.Dir, journal.Governor) }

// Restore puts back what the stored journal lists, if there is one, and returns
// that. It does all that it can, and keeps the journal unless all succeeded.
func Restore(tree cpufreq.Tree) ([]journal.Setting, error) {
	written, err := restore(tree, Journal(tree), func(j *journal.Journal) { keepOurs(tree, j) })
	if err == nil {
		_ = tree.Rights().Remove(tree.Path(requestsFile)) // There may be none, and the next run replaces it.
	}
	return written, err
}

// restore calls dropOthers to take out of the journal what other programs have set.
func restore(tree cpufreq.Tree, j *journal.Journal, dropOthers func(*journal.Journal)) ([]journal.Setting, error) {
	err := load(j)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w; check the settings under %s, or reboot, and delete it",
			j.Path(), err, tree.Path(sysfs.CPUDir, "cpufreq"))
	}
	dropOthers(j)
	// The kernel may refuse one tunable until another is back. The two thresholds
	// of its conservative governor are such a pair.
	if err = write(tree, j); err != nil {
		err = write(tree, j)
	}
	if j.Threads != nil {
		// A user's journal must not move the threads of other users.
		err = errors.Join(err, tree.Rights().Do(j.Threads.Restore))
	}
	if err != nil {
		return nil, fmt.Errorf("putting the board's settings back: %w\n"+
			`run "leadfoot restore" as root, with every CPU online`, err)
	}
	// Wait until the limits read as before, or the next run would take ours for the
	// board's own. That does not happen while the kernel is cooling the board.
	pending := func(s journal.Setting) bool { return isLimit(s) && !j.IsBack(s) }
	await(applyTimeout, func() bool { return !slices.ContainsFunc(j.Settings, pending) || tree.Cooling() != "" })
	return j.Settings, j.Remove()
}

func load(j *journal.Journal) error {
	err := j.Load()
	// This check is stricter than that of Load, so its message comes first.
	for _, s := range j.Settings {
		path := filepath.Clean(s.Path)
		if !strings.HasPrefix(path, sysfs.CPUDir+"/") || !strings.Contains(path, "/cpufreq/") {
			return fmt.Errorf("%q is not a cpufreq setting", s.Path)
		}
	}
	return err
}

func write(tree cpufreq.Tree, j *journal.Journal) (err error) {
	for _, s := range j.Settings {
		if isLimit(s) {
			// A limit is always written, since it reads as what is in effect and
			// not as what we last asked for.
			err = errors.Join(err, tree.Write(s.Path, s.Value))
		} else {
			err = errors.Join(err, j.PutBack(s))
		}
	}
	return err
}

func isLimit(s journal.Setting) bool {
	name := filepath.Base(s.Path)
	return name == cpufreq.Floor || name == cpufreq.Ceiling
}
