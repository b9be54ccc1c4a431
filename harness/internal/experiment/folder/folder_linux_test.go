package folder

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/internal/plan"
	"leadfoot/recording"
)

// recordingWithoutReadings is a run of a second, with or without a meter.
func recordingWithoutReadings(t *testing.T, meter *recording.Meter) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := recording.NewWriter(&out, recording.Header{Source: recording.Measured, Meter: meter})
	if err != nil {
		t.Fatal(err)
	}
	start := recording.Time(time.Second)
	w.Write(recording.Program{Start: start, Events: "none"})
	w.Write(recording.Gap{Start: start, End: 2 * start, Reason: "the current reads negative"})
	w.Write(recording.Exit{At: 2 * start})
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestARunWithoutReadingsIsNotFinished(t *testing.T) {
	p := &plan.Plan{Format: plan.Format, Command: []string{"app"}, Rounds: 3}
	p.Arms = []plan.Arm{{Name: plan.Baseline}, {Name: "b"}}
	f, err := Open(t.TempDir(), p, 1)
	if err != nil {
		t.Fatal(err)
	}
	empty, trials := recordingWithoutReadings(t, &recording.Meter{Name: "test"}), p.Trials()
	id := f.Plan().ID()
	err = errors.Join(
		f.Store(trials[0], recording.Trial{Plan: id}, empty, nil),
		f.Store(trials[1], recording.Trial{Plan: id}, recordingWithoutReadings(t, nil), nil),
		f.Store(trials[2], recording.Trial{Plan: id, Failure: "the program failed"}, empty, nil),
		f.Store(trials[3], recording.Trial{Plan: "another"}, empty, nil),
	)
	finished, finishedErr := f.Finished()
	if err := errors.Join(err, finishedErr, f.Close()); err != nil {
		t.Fatal(err)
	}
	var done []bool
	for _, trial := range trials {
		_, ok := finished[trial]
		done = append(done, ok)
	}
	if !slices.Equal(done, []bool{false, true, true, true, false, false}) {
		t.Errorf("finished: %v", done)
	}
}

func TestTheBuildOfAnOldRun(t *testing.T) {
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	program, script := recording.Program{Path: path, GoVersion: "go1.26"}, recording.Trial{ProgramDigest: "a script's"}
	before, after := time.Unix(1, 0), time.Now().Add(time.Hour)
	if buildOf(program, script, before) == "" {
		t.Error("a program that was written after the run is taken for the same")
	}
	if got := buildOf(program, script, after); got != "" {
		t.Errorf("a program that is older than the run is %q", got)
	}
	if got := buildOf(program, recording.Trial{ProgramDigest: trial.FileDigest(path)}, before); got != "" {
		t.Errorf("a program that was built again to the same bytes is %q", got)
	}
}
