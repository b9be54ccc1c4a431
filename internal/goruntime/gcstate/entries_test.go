//go:build linux

package gcstate

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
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

// Go's compiler is built with profile-guided optimisation, which inlines parts of the allocator.
func TestAnInlinedAllocatorIsWholeOrRefused(t *testing.T) {
	tools, err := exec.CommandContext(t.Context(), "go", "env", "GOTOOLDIR").Output()
	must(t, err)
	f, err := gobin.Open(filepath.Join(strings.TrimSpace(string(tools)), "compile"))
	must(t, err)
	defer func() { must(t, f.Close()) }()
	if !slices.ContainsFunc(holdersOf(f, refillFunc), func(fn gobin.Func) bool { return fn.Name != refillFunc }) {
		t.Skip("this release's compiler has no inlined copy of " + refillFunc)
	}
	if _, err := DecodeAllocator(f); err == nil {
		t.Error("allocations would be sampled at a function that not all of them pass")
	}
	names, err := AllocationEntries(f)
	kinds := slices.DeleteFunc(slices.Clone(names), func(s string) bool { return !inRuntime(byKind).MatchString(s) })
	if err == nil && !slices.Contains(names, "runtime.mallocgc") && len(kinds) < 5 {
		t.Errorf("only %v would be counted", names)
	}
}
