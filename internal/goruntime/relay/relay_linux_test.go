package relay

import (
	"errors"
	"io"
	"os"
	"testing"
	"time"

	"leadfoot/recording"
)

func TestALineUnderWayWhenTheHarnessGoesIsTakenOut(t *testing.T) {
	passed, stderr, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	r, err := Start(Options{Stderr: stderr, Line: func(string, recording.Time) {}})
	if err := errors.Join(err, stderr.Close()); err != nil {
		t.Fatal(err)
	}
	began := time.Now()
	for i, w := range append(writes(go126), "its own\n") {
		if i == 2 { // Nothing shows yet that this is a gctrace line.
			err = errors.Join(err, r.control.Close())
			time.Sleep(50 * time.Millisecond)
		}
		_, writeErr := r.Pipe.WriteString(w)
		err = errors.Join(err, writeErr)
	}
	err = errors.Join(err, r.Pipe.Close())
	got, readErr := io.ReadAll(passed)
	if err := errors.Join(err, readErr, passed.Close()); err != nil {
		t.Fatal(err)
	}
	// No output is held back for longer than maxHold.
	if string(got) != "its own\n" && time.Since(began) < maxHold {
		t.Errorf("the relay passed on %q", got)
	}
}
