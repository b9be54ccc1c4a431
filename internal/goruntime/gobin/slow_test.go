//go:build linux && slow

package gobin

import (
	"testing"

	"leadfoot/internal/test/testtarget"
)

func TestSlowFramesOfOtherReleases(t *testing.T) {
	for release, command := range testtarget.OldReleases(t) {
		t.Run(release, func(t *testing.T) {
			checkFrames(t, testtarget.Options{Go: command, Stripped: true, PIE: true})
		})
	}
}
