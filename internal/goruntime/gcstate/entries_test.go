//go:build linux

package gcstate

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"leadfoot/internal/goruntime/gobin"
	"leadfoot/internal/test/testtarget"
)

// A function with a new name stands for one that a later release adds.
func TestAnUnknownWayToTheHeapIsRefused(t *testing.T) {
	for _, arch := range []string{"amd64", "arm64"} {
		path := testtarget.Build(t, "testdata/empty", testtarget.Options{GOARCH: arch})
		entries := func() ([]string, error) {
			f, err := gobin.Open(path)
			must(t, err)
			defer func() { must(t, f.Close()) }()
			return AllocationEntries(f)
		}
		names, err := entries()
		if err != nil || !slices.ContainsFunc(names, inRuntime(`mallocgc(Large)?`).MatchString) {
			t.Errorf("%s: the entries are %v, %v", arch, names, err)
		}
		image, err := os.ReadFile(path)
		must(t, err)
		image = bytes.ReplaceAll(image, []byte("mallocgcLarge\x00"), []byte("mallocgcGreat\x00"))
		must(t, os.WriteFile(path, image, 0o600))
		if names, err := entries(); err == nil || !strings.Contains(err.Error(), "mallocgcGreat allocates") {
			t.Errorf("%s: with an unknown function the entries are %v, %v", arch, names, err)
		}
	}
}
