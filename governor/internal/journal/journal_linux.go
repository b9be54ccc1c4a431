// Package journal keeps what is needed to undo a policy, where it outlives every
// process of ours. Callers hold the [Lock].
package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"leadfoot/governor/internal/cpufreq"
	"leadfoot/governor/internal/steering"
	"leadfoot/internal/linux/rundir"
)

const (
	file = rundir.Path + "/journal.json"
	// landing is the time allowed for the kernel's worker to apply a limit.
	landing = 2 * time.Second
)

// A Setting is a file, relative to the root, and what it held.
type Setting struct {
	Path  string `json:"path"`
	Value string `json:"value"`
}

// A Journal lists settings in the order in which they are to be put back.
type Journal struct {
	Settings []Setting      `json:"settings"`
	Threads  *steering.Plan `json:"threads,omitempty"`
}

// Note adds a file's present content.
func (j *Journal) Note(tree cpufreq.Tree, path string) error {
	value, err := tree.Rights().ReadFile(tree.Path(path))
	if err == nil {
		// A tunable that domains share goes after the last of their governors.
		j.Settings = slices.DeleteFunc(j.Settings, func(s Setting) bool { return s.Path == path })
		j.Settings = append(j.Settings, Setting{path, string(value)})
	}
	return err
}

// Save stores the journal, all at once or not at all.
func (j *Journal) Save(tree cpufreq.Tree) error {
	text, err := json.MarshalIndent(j, "", "\t")
	if err != nil {
		return err
	}
	return rundir.Save(tree.Path(file), text)
}

// Exists says whether there is a journal. It needs no lock.
func Exists(tree cpufreq.Tree) bool {
	_, err := tree.Rights().Lstat(tree.Path(file))
	return err == nil
}

// Restore puts back what the stored journal lists, if there is one, and returns
// that. It does all that it can, and keeps the journal unless all succeeded.
func Restore(tree cpufreq.Tree) ([]Setting, error) {
	j, err := load(tree)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w; check the settings under %s, or reboot, and delete it", tree.Path(file), err, tree.Path(cpufreq.CPUDir, "cpufreq"))
	}
	j.keepOurs(tree)
	// One tunable can be refused until another is back, as conservative's two
	// thresholds are.
	if err = j.write(tree); err != nil {
		err = j.write(tree)
	}
	if j.Threads != nil {
		err = errors.Join(err, tree.Rights().Do(j.Threads.Restore)) // A user's journal must not move others' threads.
	}
	if err != nil {
		return nil, fmt.Errorf("putting the board's settings back: %w\nrun \"leadfoot restore\" as root, with every CPU online", err)
	}
	// The next run must not read a limit of ours and take it for the board's.
	// One that never reads back is being held down by the kernel.
	await(landing, func() bool {
		for _, s := range j.Settings {
			if s.isLimit() && !s.holds(tree) {
				return tree.Cooling() != ""
			}
		}
		return true
	})
	if err := tree.Rights().Remove(tree.Path(file)); err != nil {
		return j.Settings, err
	}
	_ = tree.Rights().Remove(tree.Path(requestsFile)) // There may be none, and the next run replaces it.
	return j.Settings, nil
}

func load(tree cpufreq.Tree) (*Journal, error) {
	text, err := tree.Rights().ReadFile(tree.Path(file))
	if err != nil {
		return nil, err
	}
	var j Journal
	if err := json.Unmarshal(text, &j); err != nil {
		return nil, err
	}
	for _, s := range j.Settings {
		if clean := filepath.Clean(s.Path); !strings.HasPrefix(clean, cpufreq.CPUDir+"/") || !strings.Contains(clean, "/cpufreq/") {
			return nil, fmt.Errorf("%q is not a cpufreq setting", s.Path)
		}
	}
	return &j, nil
}

func (j *Journal) write(tree cpufreq.Tree) (err error) {
	for _, s := range j.Settings {
		// A limit reads as what is in effect, not as what we last asked for.
		if s.isLimit() || !s.holds(tree) {
			err = errors.Join(err, cpufreq.Write(tree.Path(s.Path), s.Value))
		}
	}
	return err
}

func (s Setting) isLimit() bool {
	name := filepath.Base(s.Path)
	return name == cpufreq.Floor || name == cpufreq.Ceiling
}

func (s Setting) holds(tree cpufreq.Tree) bool {
	value, err := tree.Rights().ReadFile(tree.Path(s.Path))
	return err == nil && string(value) == s.Value
}
