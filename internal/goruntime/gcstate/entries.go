//go:build linux

package gcstate

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"leadfoot/internal/goruntime/gobin"
)

// An entryRule names some of the allocator's functions. Each of entries is given the size of
// an object as its first argument. Those of inner may lie between them and the heap.
type entryRule struct{ entries, inner *regexp.Regexp }

const (
	// heapFuncs matches the two functions from which all heap objects have their memory.
	heapFuncs  = `\(\*mcache\)\.(refill|allocLarge)`
	innerFuncs = heapFuncs + `|\(\*mcache\)\.nextFree`
	// Go 1.24 has a function for each kind of object, and Go 1.27 also one for each of the smallest sizes.
	byKind = `mallocgc(Tiny|SmallNoscan|SmallScanNoHeader|SmallScanHeader|Large)`
	bySize = `mallocgc(Tiny|SmallNoScan|SmallScanNoHeader)(SC|Size)[0-9]+`
)

func inRuntime(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`^runtime\.(` + pattern + `)$`)
}

// AllocationEntries returns functions of an amd64 or arm64 program such that each heap object
// passes exactly one of them, with its size as the first argument. It shows that from the
// calls in the program, and fails if it finds another way to the heap.
func AllocationEntries(f *gobin.File) (names []string, err error) {
	var family []gobin.Func
	related := inRuntime(`mallocgc\w*|` + innerFuncs)
	for fn := range runtimeFuncs(f) {
		if related.MatchString(fn.Name) {
			family = append(family, fn)
		}
	}
	callers := f.Callers(family)
	for _, rule := range []entryRule{
		{inRuntime(`mallocgc`), inRuntime(innerFuncs + `|` + byKind)},
		// The compiler calls those for one size itself, and so does mallocgc.
		{inRuntime(byKind + `|` + bySize), inRuntime(innerFuncs + `|mallocgc\w+SlowPath`)},
	} {
		if names, err = rule.apply(family, callers); err == nil {
			return names, nil
		}
	}
	return nil, fmt.Errorf("not every allocation of this %s program could be counted once, because %w; "+
		"use --allocators, or build it with Go 1.19 to 1.27 and -pgo=off", f.GoVersion, err)
}

// apply follows the calls back from the heap, and returns the entries at which they all end.
func (r entryRule) apply(family []gobin.Func, callers map[gobin.Func][]gobin.Func) ([]string, error) {
	heap := inRuntime(heapFuncs)
	queue := slices.DeleteFunc(slices.Clone(family), func(fn gobin.Func) bool { return !heap.MatchString(fn.Name) })
	if len(queue) != 2 {
		return nil, unverified("the allocator's slow paths")
	}
	entries := map[string]bool{}
	for i := 0; i < len(queue); i++ {
		fn := queue[i]
		switch {
		case r.entries.MatchString(fn.Name):
			entries[fn.Name] = true
			continue
		case !r.inner.MatchString(fn.Name):
			return nil, fmt.Errorf("%s allocates in an unknown way", fn.Name)
		case len(callers[fn]) == 0:
			return nil, fmt.Errorf("it cannot be told what calls %s", fn.Name)
		}
		for _, caller := range callers[fn] {
			if !slices.Contains(queue, caller) {
				queue = append(queue, caller)
			}
		}
	}
	for _, fn := range queue {
		for _, caller := range callers[fn] {
			if entries[fn.Name] && slices.Contains(queue, caller) {
				return nil, fmt.Errorf("%s hands some of its objects on to %s", caller.Name, fn.Name)
			}
		}
	}
	return slices.Sorted(maps.Keys(entries)), nil
}
