package folder

import (
	"fmt"
	"maps"
	"path/filepath"

	"leadfoot/internal/plan"
)

// OpenShared is like [Open] for one of several jobs, each of which runs a round. They need no lock that works across
// machines: jobs with one command store one plan, and no two rounds share a file.
func OpenShared(dir string, p *plan.Plan, newSeed uint64) (*Folder, error) {
	return open(dir, p, newSeed, true)
}

// HasRound reports whether the trials of one round are all finished, and were made together.
func (f *Folder) HasRound(trials []plan.Trial) (bool, error) {
	finished, err := f.finishedAmong(trials)
	for t, run := range finished {
		if run.foreign {
			return false, fmt.Errorf("%s is not a run of this plan; move it away",
				filepath.Join(f.dir.Name(), f.plan.Path(t)))
		}
	}
	return len(finished) == len(trials), err
}

// dropBrokenRounds removes the trials of each round that a job began and did not finish.
func (f *Folder) dropBrokenRounds(finished map[plan.Trial]Recorded) {
	jobs := map[int][]string{}
	for t, run := range finished {
		jobs[t.Round] = append(jobs[t.Round], run.job)
	}
	maps.DeleteFunc(finished, func(t plan.Trial, run Recorded) bool {
		return !run.foreign && f.plan.IsBroken(t.Round, jobs[t.Round])
	})
}
