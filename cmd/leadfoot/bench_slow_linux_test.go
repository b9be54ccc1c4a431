//go:build slow

package main

import (
	"os"
	"path/filepath"
	"testing"

	"leadfoot/internal/test/testtarget"
)

func TestSlowBenchWithOtherReleases(t *testing.T) {
	for release, command := range testtarget.OldReleases(t) {
		if release < "go1.21" {
			continue // The benchmarks that are built need that release.
		}
		t.Run(release, func(t *testing.T) {
			c := newCheckout(t)
			command, err := filepath.EvalSymlinks(command)
			if err != nil {
				t.Fatal(err)
			}
			c.env = append(c.env, "PATH="+filepath.Dir(command)+":"+os.Getenv("PATH"), "GOROOT=", "GOTOOLCHAIN=local",
				"CGO_ENABLED=0")
			c.checkWindows(5)
		})
	}
}
