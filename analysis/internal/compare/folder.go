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
	p, err := plan.Read(dir)
	if err != nil {
		return nil, err
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	g, id := newBuilder(p), p.ID()
	if g.Dir = dir; baseline != "" {
		if err := g.compareAllWith(baseline); err != nil {
			return nil, err
		}
	}
	// read fills in processes, unless that is nil.
	read := func(name string, t plan.Trial, processes *processFacts) (*measure.Trial, error) {
		f, err := recording.Open(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		defer f.Close() //nolint:errcheck // It is only read.
		r, err := measure.ReadTrial(f, p.KeepThrottled)
		if err != nil {
			return nil, err
		}
		_, arm := g.programOf(t.Arm)
		sameArm := r.Note.Arm == p.Arms[t.Arm].Name || r.Note.Arm == g.Arms[arm].Name
		sameTrial := r.Note.Plan == id && sameArm && r.Note.Round == t.Round &&
			r.Note.Program == p.Arms[t.Arm].Program
		if !sameTrial && len(f.Damage) == 0 {
			return nil, errOtherRun
		}
		if processes != nil {
			*processes, err = readProcesses(f, r.Figures.Origin.Window)
		}
		return r, err
	}
	for _, t := range p.Stored(files) {
		var processes processFacts
		r, err := read(p.Path(t), t, &processes)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case errors.Is(err, fs.ErrPermission), errors.Is(err, recording.ErrNewerFormat):
			return nil, err
		case errors.Is(err, errOtherRun):
			r = &measure.Trial{Trial: result.Trial{LeftOutReason: err.Error()}}
		case err != nil:
			cause := strings.TrimPrefix(err.Error(), filepath.Join(dir, p.Path(t))+": ")
			reason := fmt.Sprintf("the recording cannot be used (%s); %s", cause, measure.RunAgain)
			r = &measure.Trial{Trial: result.Trial{LeftOutReason: reason}}
		case r.Note.Failure != "":
			if _, err := os.Lstat(filepath.Join(dir, p.OutputPath(t))); err == nil {
				r.OutputFile = p.OutputPath(t)
			}
		}
		if g.add(t, r); r.LeftOutReason != "" {
			continue
		}
		program, arm := g.programOf(t.Arm)
		program.addProcesses(arm, processes)
		for end, wait := range p.Waits {
			// A replay that cannot be read leaves its end of the range with one round fewer.
			if replay, err := read(p.ReplayPath(t, wait), t, nil); err == nil && replay.LeftOutReason == "" {
				program.replays[end][arm][g.column] = new(replay.TrialFigures)
			}
		}
	}
	return g.finish(p.Runs()), nil
}

var errOtherRun = errors.New("the recording is not this run of this plan; move it away, and " + measure.RunAgain)
