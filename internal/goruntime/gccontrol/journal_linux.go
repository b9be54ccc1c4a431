package gccontrol

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime"
	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/internal/goruntime/gobin"
	"leadfoot/internal/linux/journal"
	"leadfoot/internal/linux/proc"
	"leadfoot/internal/linux/sysfs"
)

// journalName has the process's ID in it. The journal holds no address: those are found anew in the program.
const journalName = "process%d.json"

func journalOf(root string, p proc.Process) *journal.Journal {
	return journal.New(sysfs.Root(root), fmt.Sprintf(journalName, p))
}

// Set changes the program's values from own, which it must still have. root is where run/leadfoot is.
func (c *Controller) Set(root string, own, to goruntime.Values) error {
	if s, err := c.Read(); err != nil {
		return err
	} else if s.Values != own {
		return fmt.Errorf("the program had %v, and has set %v itself since. "+
			"Leadfoot does not write over that; use the program's own control, with --switch", own, s.Values)
	}
	j := journalOf(root, c.process)
	j.Instance = c.started
	for i, entry := range own.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if _, ours, _ := strings.Cut(to.Environ()[i], "="); ours != value {
			j.Settings = append(j.Settings, journal.Setting{Path: name, Value: value, Ours: ours})
		}
	}
	if err := j.Save(); errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("noting the program's own values: %w; run Leadfoot with sudo", err)
	} else if err != nil {
		return fmt.Errorf("noting the program's own values: %w", err)
	}
	return c.write(own, to)
}

// PutBack gives a process its own values again, if it has a journal, and returns what it wrote. It leaves alone a
// value that the program has set since, and any other program that has the process's ID now.
func PutBack(root string, pid int) ([]journal.Setting, error) {
	j := journalOf(root, proc.Process(pid))
	if err := j.Load(); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w; restart process %d, and delete the file", j.Path(), err, pid)
	}
	var written []journal.Setting
	c, err := Open(pid, os.O_RDWR)
	if err == nil {
		written, err = c.undo(j)
		err = errors.Join(err, c.Close())
	}
	if err != nil && !isOtherProgram(err) {
		return nil, fmt.Errorf("putting the settings of process %d back: %w\n"+
			`run "leadfoot restore" as root, or restart the program`, pid, err)
	}
	return written, j.Remove()
}

// isOtherProgram reports whether an error shows that the program which was written to is no longer there.
func isOtherProgram(err error) bool {
	_, unknown := errors.AsType[*gobin.LayoutError](err)
	return unknown || slices.ContainsFunc([]error{
		fs.ErrNotExist, unix.ESRCH, gcstate.ErrGone, gobin.ErrNotGo, gcstate.ErrUnverified, errUntested, errStarting,
	}, func(kind error) bool { return errors.Is(err, kind) })
}

func (c *Controller) undo(j *journal.Journal) (written []journal.Setting, err error) {
	if j.Instance != c.started {
		return nil, nil
	}
	s, err := c.readSettled(j)
	if err != nil {
		return nil, err
	}
	own := s.Values
	for _, setting := range j.Settings {
		if !slices.Contains(s.Environ(), setting.Path+"="+setting.Ours) {
			continue
		}
		if own, err = own.With(setting.Path + "=" + setting.Value); err != nil {
			return nil, err
		}
		written = append(written,
			journal.Setting{Path: fmt.Sprintf("%s of process %d", setting.Path, c.process), Value: setting.Value})
	}
	// A writer that was killed may have left GOGC and what follows from it at odds.
	if _, err := c.Read(); err != nil && own.Percent == s.Percent {
		if err := c.writePercent(own.Percent); err != nil {
			return nil, err
		}
	}
	return written, c.write(s.Values, own)
}

// readSettled waits a moment while a value is neither the one that was written nor the program's own. Programs often
// set a value briefly, and then set the one that they found. That would bring ours back after the journal is gone.
func (c *Controller) readSettled(j *journal.Journal) (s State, err error) {
	isThird := func(setting journal.Setting) bool {
		now := s.Environ()
		return !slices.Contains(now, setting.Path+"="+setting.Ours) &&
			!slices.Contains(now, setting.Path+"="+setting.Value)
	}
	for range readings {
		if s, err = c.read(); err != nil || !slices.ContainsFunc(j.Settings, isThird) {
			break
		}
		time.Sleep(readingsGap)
	}
	return s, err
}

// Journalled returns the processes whose values are changed: by an experiment under way, or by one that was killed.
func Journalled(root string) (pids []int) {
	for _, name := range sysfs.Root(root).List(journal.Folder) {
		var pid int
		if _, err := fmt.Sscanf(name, journalName, &pid); err == nil && pid > 0 {
			pids = append(pids, pid)
		}
	}
	return pids
}

// Restore calls [PutBack] for every process that has a journal. It refuses for one whose experiment is under way.
func Restore(root string) (restored []journal.Setting, err error) {
	for _, pid := range Journalled(root) {
		// A user's journal must not change the programs of other users.
		err = errors.Join(err, sysfs.Root(root).Rights().Do(func() error {
			if lock, err := proc.Process(pid).Lock(); err == nil {
				defer lock.Close() //nolint:errcheck // It is not written.
			} else if !isOtherProgram(err) {
				return err
			}
			written, err := PutBack(root, pid)
			restored = append(restored, written...)
			return err
		}))
	}
	return restored, err
}
