//go:build slow

package stacks

import (
	"testing"

	"leadfoot/internal/test/testtarget"
)

func TestSlowAllocationsOfOlderReleases(t *testing.T) {
	for release, command := range testtarget.OldReleases(t) {
		t.Run(release, func(t *testing.T) {
			checkShares(t, testtarget.Shares(t, testtarget.Options{Stripped: true, Go: command}), "-mb 500")
		})
	}
}

func TestSlowProfilesOfOtherReleases(t *testing.T) {
	for release, command := range testtarget.OldReleases(t) {
		t.Run(release, func(t *testing.T) {
			checkProfiles(t, testtarget.Build(t, "testdata/leaf", testtarget.Options{Stripped: true, Go: command}))
		})
	}
}
