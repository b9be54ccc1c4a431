package local

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/harness/internal/run"
	"leadfoot/internal/caller"
	"leadfoot/recording"
)

// askForTimings has a test binary report its timers, in a file, where nothing that it prints can be taken for them.
// The caller removes that file.
func (t *localTrial) askForTimings(o *run.Options, extras *run.Trial) (path string, err error) {
	err = caller.Do(func() error {
		f, err := os.CreateTemp("", "leadfoot-timings-")
		if err != nil {
			return err
		}
		path = f.Name()
		return f.Close()
	})
	if err != nil {
		return "", fmt.Errorf("%w; set TMPDIR to a folder that you can write to", err)
	}
	test := t.request.GoTest
	o.Env = slices.Concat(o.Env, []string{trial.TimingsVariable + "=" + path, "PWD=" + test.Dir})
	extras.Dir, extras.Exited = test.Dir, func() error { return t.markTimer(path) }
	return path, nil
}

func (t *localTrial) markTimer(path string) error {
	text, err := caller.ReadFile(path)
	timings, parseErr := trial.ParseTimings(string(text))
	t.result.Timings = timings
	i := slices.IndexFunc(timings, func(found trial.Timing) bool { return found.Name == t.request.GoTest.Benchmark })
	if i >= 0 {
		t.result.Operations = float64(timings[i].Operations)
		for _, s := range timings[i].Stretches {
			t.Mark(recording.LoadMark{At: s.Start})
			t.Mark(recording.LoadMark{At: s.End, Ended: true, Timed: float64(s.Timed) / float64(s.End-s.Start)})
		}
	}
	return errors.Join(err, parseErr)
}
