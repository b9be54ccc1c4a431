//go:build slow

package gccontrol

import (
	"errors"
	"os"
	"slices"
	"testing"

	"leadfoot/internal/test/testtarget"
)

func TestSlowEveryRelease(t *testing.T) {
	for release, command := range testtarget.OldReleases(t) {
		t.Run(release, func(t *testing.T) {
			o := testtarget.Options{Go: command, Stripped: true}
			if slices.Contains(releases, release) {
				testSetAndPutBack(t, o)
				return
			}
			p := testtarget.StartTunable(t, testtarget.Tunable(t, o))
			if _, err := Open(p.Process.Pid, os.O_RDWR); !errors.Is(err, errUntested) {
				t.Errorf("opening gave %v", err)
			}
		})
	}
}
