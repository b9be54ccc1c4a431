//go:build linux && slow

package gcstate

import (
	"debug/elf"
	"maps"
	"slices"
	"testing"

	"leadfoot/internal/goruntime/gobin"
	"leadfoot/internal/test/testtarget"
)

// The symbol table judges what is decoded without it.
func TestSlowAllocatorIsFoundInEveryRelease(t *testing.T) {
	releases := map[string]string{"this release": ""}
	maps.Copy(releases, testtarget.OldReleases(t))
	for release, command := range releases {
		for _, arch := range []string{"amd64", "arm64"} {
			t.Run(release+"/"+arch, func(t *testing.T) {
				checkAllocator(t, testtarget.Churn(t, testtarget.Options{Go: command, GOARCH: arch}))
			})
		}
	}
}

func checkAllocator(t *testing.T, path string) {
	t.Helper()
	f, err := gobin.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	a, err := DecodeAllocator(f)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := DecodeTransitions(f); err != nil {
		t.Error(err)
	}
	if _, err := AllocationEntries(f); err != nil {
		t.Error(err)
	}
	if err := f.CheckInlining(); err != nil {
		t.Error(err)
	}
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	symbols, _ := file.Symbols()
	isStats := func(s elf.Symbol) bool { return s.Name == "runtime.memstats" && s.Value == a.stats }
	if !slices.ContainsFunc(symbols, isStats) {
		t.Errorf("runtime.memstats is not at %#x", a.stats)
	}
	// The runtime's own table gives one page to objects of 8 bytes, and two to those of 1408.
	if class := slices.Index(a.Sizes[:], 1408); class < 0 || a.SpanBytes(class) != 16<<10 || a.SpanBytes(1) != 8<<10 {
		t.Errorf("the size classes are %v", a.Sizes)
	}
}
