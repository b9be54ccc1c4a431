package experiment

import (
	"bytes"
	"cmp"
	"errors"

	"leadfoot/harness/internal/experiment/folder"
	"leadfoot/internal/plan"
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
	// mayRebuild is set with --prepare, which may build the program. The report then compares the builds.
	mayRebuild bool
	// withoutEnergy counts the latest runs that had none.
	withoutEnergy int
}

func newReview(finished map[plan.Trial]folder.Recorded, mayRebuild bool) *review {
	v := &review{builds: map[int]string{}, mayRebuild: mayRebuild}
	for t, run := range finished {
		v.builds[t.Arm] = cmp.Or(v.builds[t.Arm], run.Build)
	}
	return v
}

func (v *review) check(t plan.Trial, note recording.Trial, recorded []byte) error {
	file, err := recording.NewFile(bytes.NewReader(recorded), int64(len(recorded)))
	if err != nil {
		return err
	}
	run, err := folder.Inspect(file, note)
	if err != nil {
		return err
	}
	if v.withoutEnergy++; run.NoEnergy == nil {
		v.withoutEnergy = 0
	}
	if run.Empty || v.withoutEnergy > mostWithoutEnergy {
		return run.NoEnergy
	}
	old := v.builds[t.Arm]
	if rebuilt := old != "" && run.Build != "" && old != run.Build; rebuilt && !v.mayRebuild {
		return errors.New("the program is not the build that the earlier runs measured; " +
			"put that build back, or choose another folder with -o")
	}
	if t.Round > 0 {
		v.builds[t.Arm] = cmp.Or(old, run.Build)
	}
	return nil
}
