//go:build linux && slow

package gcstate

import (
	"testing"

	"leadfoot/internal/test/testtarget"
)

func TestSlowLayoutOfOlderReleases(t *testing.T) {
	for release, command := range testtarget.OldReleases(t) {
		for _, arch := range []string{"amd64", "arm64", "arm"} {
			t.Run(release+"/"+arch, func(t *testing.T) {
				t.Parallel()
				checkLayout(t, testtarget.Options{Go: command, GOARCH: arch})
			})
		}
	}
}

func TestSlowLayoutOfOtherBuilds(t *testing.T) {
	for name, o := range map[string]testtarget.Options{
		"without Green Tea": {GOARCH: "arm64", Env: []string{"GOEXPERIMENT=nogreenteagc"}},
		"for a debugger":    {Env: []string{"GOFLAGS='-gcflags=all=-N -l'"}},
		// Linking this as a PIE would take a C compiler for ARM.
		"position-independent ARMv6": {GOARCH: "arm", Env: []string{"GOARM=6", "GOFLAGS=-gcflags=all=-shared"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkLayout(t, o)
		})
	}
}
