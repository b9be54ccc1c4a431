// Package compare turns the results of trials into verdicts.
//
// Call [Folder] on an experiment's folder. It compares each arm with the baseline round by
// round, and withholds a verdict where the comparison would not be fair. [CheckCost] then
// holds the result to a limit.
package compare

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"leadfoot/analysis/internal/measure"
	"leadfoot/analysis/internal/result"
	"leadfoot/internal/plan"
	"leadfoot/recording"
)

// Folder computes the figures of the experiment in dir, finished or not, from its plan and
// its recordings. A trial that does not count is listed with the reason. Credentials are masked.
func Folder(dir string) (*result.Experiment, error) { return FolderAgainst(dir, "") }

// FolderAgainst is like [Folder], but compares all arms with the named one, unless the name is empty.
func FolderAgainst(dir, baseline string) (*result.Experiment, error) {
	return (&Reader{dir: dir}).read(baseline)
}

// A Reader reads a folder again and again while its experiment grows. It analyses each recording once.
type Reader struct {
	dir string
	// known is nil if the folder is read only once.
	known map[plan.Trial]*storedTrial
}

// NewReader returns a reader of the experiment in dir.
func NewReader(dir string) *Reader { return &Reader{dir, map[plan.Trial]*storedTrial{}} }

// Read is like [Folder].
func (r *Reader) Read() (*result.Experiment, error) { return r.read("") }

func (r *Reader) read(baseline string) (*result.Experiment, error) {
	p, err := plan.Read(r.dir)
	if err != nil {
		return nil, err
	}
	files, err := os.ReadDir(r.dir)
	if err != nil {
		return nil, err
	}
	g := newBuilder(p)
	if g.Dir = r.dir; baseline != "" {
		if err := g.compareAllWith(baseline); err != nil {
			return nil, err
		}
	}
	var trials []plan.Trial
	var round []*storedTrial
	for _, t := range p.Stored(files) {
		if len(trials) > 0 && t.Round != trials[0].Round {
			if err := g.addRound(trials, round); err != nil {
				return nil, err
			}
			trials, round = nil, nil
		}
		stored := r.known[t]
		if stored == nil {
			if stored, err = g.readTrial(t); errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return nil, err
			}
		}
		if r.known != nil {
			r.known[t] = stored
		}
		trials, round = append(trials, t), append(round, stored)
	}
	if err := g.addRound(trials, round); err != nil {
		return nil, err
	}
	return g.finish(p.Runs()), nil
}

// Trials is like [Folder] for the figures of a plan's first trials, which are given in its order. The idle
// board draws nothing.
func Trials(p *plan.Plan, trials []result.Trial) *result.Experiment {
	g := newBuilder(p)
	for i, t := range p.Trials()[:len(trials)] {
		figures := &result.Run{Source: recording.Simulated, IdlePowerW: new(0.0), GCCost: trials[i].GCCost}
		note := recording.Trial{Failure: trials[i].LeftOutReason}
		g.add(t, &measure.Trial{Trial: trials[i], Figures: figures, Note: note})
	}
	return g.finish(p.Runs())
}

// A storedTrial is all that an experiment needs of a trial's files. It keeps none of their events.
type storedTrial struct {
	measure.Trial
	curve     []result.Utilisation
	processes processFacts
	// likeness is nil unless a job made the run.
	likeness *likeness
	// replays has the figures at each of the plan's Waits, or nil where the replay cannot be used.
	replays []*result.TrialFigures
}

func leftOut(reason string) *storedTrial {
	return &storedTrial{Trial: measure.Trial{Trial: result.Trial{LeftOutReason: reason}}}
}

// readTrial returns a trial that is left out if its recording cannot be used.
func (e *builder) readTrial(t plan.Trial) (*storedTrial, error) {
	p := e.plan
	r, err := e.readRecording(p.Path(t), t, true)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission), errors.Is(err, recording.ErrNewerFormat):
		return nil, err
	case errors.Is(err, errOtherRun):
		return r, nil
	case err != nil:
		cause := strings.TrimPrefix(err.Error(), filepath.Join(e.Dir, p.Path(t))+": ")
		return leftOut(fmt.Sprintf("the recording cannot be used (%s); %s", cause, measure.RunAgain)), nil
	case r.Note.Failure != "":
		if _, err := os.Lstat(filepath.Join(e.Dir, p.OutputPath(t))); err == nil {
			r.OutputFile = p.OutputPath(t)
		}
	}
	if r.LeftOutReason != "" {
		return r, nil
	}
	r.replays = make([]*result.TrialFigures, len(p.Waits))
	for end, wait := range p.Waits {
		// A replay that cannot be read leaves its end of the range with one round fewer.
		if replay, err := e.readRecording(p.ReplayPath(t, wait), t, false); err == nil && replay.LeftOutReason == "" {
			r.replays[end] = new(replay.TrialFigures)
		}
	}
	return r, nil
}

// readRecording gives only the trial's figures, unless it is to read in full.
func (e *builder) readRecording(name string, t plan.Trial, inFull bool) (*storedTrial, error) {
	f, err := recording.Open(filepath.Join(e.Dir, name))
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // It is only read.
	r, err := measure.ReadTrial(f, e.plan.KeepThrottled)
	if err != nil {
		return nil, err
	}
	_, arm := e.programOf(t.Arm)
	planned := e.plan.Arms[t.Arm]
	sameArm := r.Note.Arm == planned.Name || r.Note.Arm == e.Arms[arm].Name
	sameTrial := r.Note.Plan == e.id && sameArm && r.Note.Round == t.Round && r.Note.Program == planned.Program
	if !sameTrial && len(f.Damage) == 0 {
		other := leftOut(errOtherRun.Error())
		other.likeness = likenessOf(f.Header, r.Note)
		return other, errOtherRun
	}
	figures := *r.Figures
	figures.Cycles = nil
	stored := &storedTrial{Trial: measure.Trial{Trial: r.Trial, Note: r.Note, Figures: &figures, Limited: r.Limited}}
	stored.likeness = likenessOf(f.Header, r.Note)
	if inFull && r.LeftOutReason == "" {
		stored.curve = r.Utilisation()
		stored.processes, err = readProcesses(f, figures.Origin.Window)
	}
	if err == nil && e.Tuning != nil {
		err = addHeapSizes(f, &stored.TrialFigures)
	}
	return stored, err
}

var errOtherRun = errors.New("the recording is not this run of this plan; move it away, and " + measure.RunAgain)
