package experiment

import (
	"bytes"
	"cmp"
	"errors"

	"leadfoot/harness/internal/experiment/trial"
	abplan "leadfoot/internal/plan"
	"leadfoot/recording"
)

// mostWithoutEnergy is how many runs in a row may lose a part of their readings.
// One such run is bad luck, and is left out.
const mostWithoutEnergy = 2

// A review stops an experiment as soon as a run shows that the rest would be of
// no use. That run is not kept.
type review struct {
	// builds holds the executable that each arm's runs observed.
	builds map[int]string
	// withoutEnergy counts the latest runs that had none.
	withoutEnergy int
}

func newReview(finished map[abplan.Trial]trial.Recorded) *review {
	v := &review{builds: map[int]string{}}
	for t, run := range finished {
		v.builds[t.Arm] = cmp.Or(v.builds[t.Arm], run.Build)
	}
	return v
}

func (v *review) check(r *trialRun) error {
	file, err := recording.NewFile(bytes.NewReader(r.recorded.Bytes()), int64(r.recorded.Len()))
	if err := cmp.Or(r.input.CheckPipe(), err); err != nil {
		return err
	}
	run, err := trial.Inspect(file, r.note)
	if err != nil {
		return err
	}
	if v.withoutEnergy++; run.NoEnergy == nil {
		v.withoutEnergy = 0
	}
	if run.Empty || v.withoutEnergy > mostWithoutEnergy {
		return run.NoEnergy
	}
	// With --prepare, which may build the program, the report compares the builds.
	if old := v.builds[r.Arm]; r.Prepare == "" && old != "" && run.Build != "" && old != run.Build {
		return errors.New("the program is not the build that the earlier runs measured; " +
			"put that build back, or choose another folder with -o")
	}
	if r.Round > 0 {
		v.builds[r.Arm] = cmp.Or(v.builds[r.Arm], run.Build)
	}
	return nil
}
