//go:build slow

package gccontrol

import (
	"testing"

	"leadfoot/internal/test/testtarget"
)

func TestSlowEveryRelease(t *testing.T) {
	for release, command := range testtarget.OldReleases(t) {
		t.Run(release, func(t *testing.T) { testSetAndPutBack(t, testtarget.Options{Go: command, Stripped: true}) })
	}
}
