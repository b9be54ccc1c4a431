package folder

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"leadfoot/analysis"
	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/internal/caller"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// Recorded is what an experiment needs to know of a run's recording to decide
// whether to go on.
type Recorded struct {
	// Build identifies the executable that was observed, and is empty if not known.
	Build string
	// Failed is set if the work failed. Nothing else is then known.
	Failed bool
	// NoEnergy is not nil if there was a meter and the run has no energy. Empty is
	// set if that is because most of the run has no usable reading.
	NoEnergy error
	Empty    bool

	// job is the ID of the job that made the run, if one did. foreign is set for a recording of something else.
	job     string
	foreign bool
}

var errDamaged = errors.New("the recording is damaged")

// checkWhole fails for a recording of which a part is lost.
func checkWhole(f *recording.File) error {
	_, ended, err := recording.Last[recording.Exit](f)
	if err == nil && (!ended || len(f.Damage) > 0) {
		return errDamaged
	}
	return err
}

// Inspect reads the recording of a run. A run whose work failed says nothing
// about the build or the meter.
func Inspect(f *recording.File, note recording.Trial) (Recorded, error) {
	program, _, err := recording.Last[recording.Program](f)
	if err != nil {
		return Recorded{}, err
	}
	if err := checkWhole(f); err != nil || note.Failure != "" {
		return Recorded{Failed: true}, err
	}
	found := Recorded{Build: buildOf(program, note, f.Header.Created)}
	if f.Header.Meter == nil {
		return found, nil
	}
	f.Header.Meter.TotalsOnly = true // The energy of each cycle is most of the work.
	r, err := analysis.Analyze(f)
	if err != nil || r.EnergyJ != nil {
		return found, err
	}
	found.Empty = r.GapS == nil || r.ClippedS == nil || *r.GapS+*r.ClippedS > r.DurationS/2
	var causes strings.Builder
	for _, w := range r.Warnings {
		if strings.HasPrefix(w.Code, "meter_") || warning.PowerNotPositive.Is(w) {
			causes.WriteString("\n" + w.Message)
		}
	}
	found.NoEnergy = fmt.Errorf("the meter gave no energy for this run of %.3g s; check it with \"leadfoot doctor\"%s",
		r.DurationS, &causes)
	return found, nil
}

// buildOf identifies the executable that a run observed. An old recording has a
// digest of the command's file alone. If the Go program behind that was written
// after the run, the result is a value that no later run has.
func buildOf(program recording.Program, note recording.Trial, made time.Time) string {
	if program.Digest != "" || program.GoVersion == "" {
		return program.Digest
	}
	info, err := caller.Stat(program.Path)
	if err == nil && info.ModTime().After(made) && trial.FileDigest(program.Path) != note.ProgramDigest {
		return "replaced since"
	}
	return ""
}
