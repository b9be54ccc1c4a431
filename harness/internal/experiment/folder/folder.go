// Package folder stores an experiment's plan and its trials. [Open] a folder for a plan, ask which trials are
// [Folder.Finished], and [Folder.Store] each of the others.
package folder

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"leadfoot/internal/caller"
	"leadfoot/internal/plan"
	"leadfoot/internal/text/secret"
	"leadfoot/recording"
)

// A Folder is an experiment's folder, which no other experiment can open until it is closed. A trial is
// finished when its recording is there, whole and with readings.
type Folder struct {
	dir *os.File
	// unlock is nil until the folder is ours.
	unlock func()
	// plan is the one in the folder's plan.json, which names the files.
	plan *plan.Plan
	// shared is set if other jobs may run other rounds into the folder.
	shared bool
}

// Open makes dir for the plan, or opens one that holds the same plan.
// A plan without a seed gets the folder's, or else newSeed.
func Open(dir string, p *plan.Plan, newSeed uint64) (*Folder, error) {
	return open(dir, p, newSeed, false)
}

func open(dir string, p *plan.Plan, newSeed uint64, shared bool) (*Folder, error) {
	if err := caller.MkdirAll(dir); err != nil {
		return nil, fmt.Errorf("%w; choose another folder with -o", err)
	}
	handle, err := caller.Open(dir)
	if err != nil {
		return nil, err
	}
	f := &Folder{dir: handle, shared: shared}
	if err := f.claim(p, newSeed); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *Folder) claim(p *plan.Plan, newSeed uint64) error {
	dir := f.dir.Name()
	if f.unlock = lock(f.dir, f.shared); f.unlock == nil {
		return fmt.Errorf("another experiment is running in %s; wait for it to end", dir)
	}
	names, err := f.dir.Readdirnames(0)
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return strings.HasSuffix(name, ".tmp") || name == "lost+found"
	})
	runs := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return name == plan.File || name == plan.PrivateDir
	})
	switch old, err := plan.Read(dir); {
	case errors.Is(err, fs.ErrNotExist) && len(names) > 0:
		return fmt.Errorf("%s holds other files and no experiment; choose a new or empty folder with -o", dir)
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case len(runs) > 0 || f.shared: // A plan whose warm-up failed has no runs to protect, unless a job is at work.
		return f.resume(p, old)
	}
	p.Seed = cmp.Or(p.Seed, newSeed)
	p.StoredID = p.Masked().Digest()
	f.plan = p.Masked()
	var exact []byte
	if f.plan.Digest() != p.Digest() {
		if exact, err = json.MarshalIndent(p, "", "  "); err != nil {
			return err
		}
	}
	if err := f.StorePlan(); err != nil {
		return err
	}
	return f.storePrivate(filepath.Join(plan.PrivateDir, plan.File), string(exact))
}

// resume continues the stored plan if p is the same.
func (f *Folder) resume(p, stored *plan.Plan) error {
	if err := stored.CheckKnown(); err != nil {
		return fmt.Errorf("%s: %w", f.dir.Name(), err)
	}
	p.Format, p.Seed, f.plan = stored.Format, cmp.Or(p.Seed, stored.Seed), stored
	var differences []string
	switch exact, err := plan.Read(filepath.Join(f.dir.Name(), plan.PrivateDir)); {
	case err == nil:
		differences = p.Differences(*exact)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case stored.Digest() == stored.Masked().Digest(): // Any credentials stayed behind when the folder was copied.
		differences = p.Masked().Differences(*stored)
	default: // An earlier release stored them in the plan.
		differences = p.Differences(*stored)
	}
	// Each board of a farm has a meter of its own.
	differences = slices.DeleteFunc(differences, func(name string) bool {
		return name == "time" || name == plan.Meter && f.shared
	})
	if p.Time != stored.Time && !stored.MayGrow() {
		differences = append(differences, "time")
	}
	if len(differences) > 0 {
		return fmt.Errorf("%s holds an experiment with a different plan (what differs: %s); "+
			"repeat its command to resume it, or choose another folder with -o", f.dir.Name(),
			strings.Join(differences, ", "))
	}
	if stored.Budget == p.Budget && stored.Time == p.Time && stored.BatteryWh == p.BatteryWh {
		return nil
	}
	stored.Budget, stored.Time, stored.BatteryWh = p.Budget, p.Time, p.BatteryWh
	return f.StorePlan()
}

// StorePlan writes the plan again, after it has changed.
func (f *Folder) StorePlan() error {
	text, err := json.MarshalIndent(f.plan, "", "  ")
	if err != nil {
		return err
	}
	return caller.WriteFile(filepath.Join(f.dir.Name(), plan.File), append(text, '\n'))
}

// storePrivate writes a file for the owner alone. With no text it removes the
// file that an earlier attempt may have left.
func (f *Folder) storePrivate(name, text string) error {
	path := filepath.Join(f.dir.Name(), name)
	if text == "" {
		if err := caller.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if err := caller.MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	return caller.WritePrivate(path, []byte(text+"\n"))
}

// Plan returns the plan as it is stored. Its ID is the one that runs carry.
func (f *Folder) Plan() *plan.Plan { return f.plan }

// Close releases the folder.
func (f *Folder) Close() error {
	if f.unlock != nil {
		f.unlock()
	}
	return f.dir.Close()
}

// Finished returns the runs that need not be made again.
func (f *Folder) Finished() (map[plan.Trial]Recorded, error) {
	files, err := caller.ReadDir(f.dir.Name())
	if err != nil {
		return nil, err
	}
	return f.finishedAmong(f.plan.Stored(files))
}

func (f *Folder) finishedAmong(trials []plan.Trial) (map[plan.Trial]Recorded, error) {
	finished, id := map[plan.Trial]Recorded{}, f.plan.ID()
	for _, t := range trials {
		switch found, err := f.inspect(t, id); {
		case errors.Is(err, fs.ErrPermission), errors.Is(err, recording.ErrNewerFormat):
			return nil, err
		case err == nil && !found.Empty:
			finished[t] = found
		}
	}
	f.dropBrokenRounds(finished)
	return finished, nil
}

func (f *Folder) inspect(t plan.Trial, id string) (found Recorded, err error) {
	foreign := false
	err = f.read(f.plan.Path(t), func(file *recording.File) error {
		note, _, err := recording.Last[recording.Trial](file)
		// A whole recording of something else is not ours to replace.
		if foreign = note.Plan != id && checkWhole(file) == nil; err == nil && !foreign {
			found, err = Inspect(file, note)
		}
		found.job, found.foreign = note.Job.ID, foreign
		return err
	})
	for _, wait := range f.plan.Waits {
		if err == nil && !foreign {
			err = f.read(f.plan.ReplayPath(t, wait), checkWhole)
		}
	}
	return found, err
}

func (f *Folder) read(name string, use func(*recording.File) error) error {
	return caller.Do(func() error {
		file, err := recording.Open(filepath.Join(f.dir.Name(), name))
		if err != nil {
			return err
		}
		return errors.Join(use(file), file.Close())
	})
}

// Store adds the note to a run's recording and to its replays, one for each of
// the plan's Waits, and saves them. It returns once they are on the card, so
// that no write is left to land in the next run's readings. The note's Output
// goes into a private file instead.
func (f *Folder) Store(t plan.Trial, note recording.Trial, recorded []byte, replays [][]byte) error {
	if err := f.storePrivate(f.plan.OutputPath(t), note.Output); err != nil {
		return err
	}
	note.Output, note.Failure = "", secret.Mask(note.Failure)
	for i, wait := range f.plan.Waits {
		if err := f.store(f.plan.ReplayPath(t, wait), note, replays[i]); err != nil {
			return err
		}
	}
	if err := f.store(f.plan.Path(t), note, recorded); err != nil {
		return err
	}
	_ = f.dir.Sync() // Not every file system can sync a folder.
	return nil
}

func (f *Folder) store(name string, note recording.Trial, recorded []byte) error {
	file, err := recording.NewFile(bytes.NewReader(recorded), int64(len(recorded)))
	if err != nil {
		return err
	}
	var noted bytes.Buffer
	file.Header.Command = secret.MaskArgs(file.Header.Command)
	w, err := recording.NewWriter(&noted, file.Header)
	if err != nil {
		return err
	}
	w.Write(note)
	if err := errors.Join(w.Append(file), w.Close()); err != nil {
		return err
	}
	path := filepath.Join(f.dir.Name(), name)
	if err := caller.MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	return caller.WriteFile(path, noted.Bytes())
}
