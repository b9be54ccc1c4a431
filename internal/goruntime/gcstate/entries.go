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
	innerFuncs = `\(\*mcache\)\.(refill|allocLarge|nextFree)`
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
	var heap []gobin.Func
	for _, name := range []string{refillFunc, largeFunc} {
		holders := holdersOf(f, name)
		if len(holders) == 0 {
			return nil, uncountable(f, unverified("the function "+name))
		}
		heap = append(heap, holders...)
	}
	callers := f.Callers(family)
	for _, rule := range []entryRule{
		{inRuntime(`mallocgc`), inRuntime(innerFuncs + `|` + byKind)},
		// The compiler calls those for one size itself, and so does mallocgc.
		{inRuntime(byKind + `|` + bySize), inRuntime(innerFuncs + `|mallocgc\w+SlowPath`)},
	} {
		if names, err = rule.apply(heap, callers); err == nil {
			return names, nil
		}
	}
	return nil, uncountable(f, err)
}

func uncountable(f *gobin.File, cause error) error {
	return fmt.Errorf("the allocations of this %s program cannot all be counted, because %w; "+
		"build it with Go 1.19 to 1.27 and -pgo=off, or update Leadfoot", f.GoVersion, cause)
}

// holdersOf returns a function of the runtime, and the others there that it was inlined into.
// Profile-guided optimisation inlines even large ones.
func holdersOf(f *gobin.File, name string) (holders []gobin.Func) {
	for fn := range runtimeFuncs(f) {
		if fn.Name == name || slices.Contains(slices.Collect(f.Inlined(fn)), name) {
			holders = append(holders, fn)
		}
	}
	return holders
}

// apply follows the calls back from the heap, and returns the entries at which they all end.
func (r entryRule) apply(heap []gobin.Func, callers map[gobin.Func][]gobin.Func) ([]string, error) {
	queue, entries := slices.Clone(heap), map[string]bool{}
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
