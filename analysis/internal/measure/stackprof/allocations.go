package stackprof

import (
	"encoding/binary"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"leadfoot/recording"
)

// Names for bytes that no function outside the runtime is charged with.
const (
	byRuntime  = "[runtime]"
	notSampled = "[not sampled]"
)

// Allocations holds what a run allocated, summed by stack.
type Allocations struct {
	Entries        []AllocationEntry
	Bytes, Samples int64

	locations locations
}

// An AllocationEntry is what one stack allocated. Its stack starts at the location of
// Function, which is the first frame outside the runtime.
type AllocationEntry struct {
	recording.Allocation
	Function string
}

// LoadAllocations returns nil for a recording in which allocations were not sampled.
func LoadAllocations(f *recording.File) (a *Allocations, err error) {
	index := map[string]int{}
	var key []byte
	for batch, err := range recording.Events[recording.Allocations](f) {
		if err != nil {
			return nil, err
		}
		if a == nil {
			a = &Allocations{}
		}
		for _, x := range batch {
			if x.Bytes <= 0 {
				continue
			}
			key = key[:0]
			for _, id := range x.Stack {
				key = binary.AppendUvarint(key, uint64(id))
			}
			if i, seen := index[string(key)]; seen {
				a.Entries[i].Bytes += x.Bytes
				a.Entries[i].Samples += x.Samples
			} else {
				index[string(key)] = len(a.Entries)
				a.Entries = append(a.Entries, AllocationEntry{Allocation: x})
			}
			a.Bytes, a.Samples = a.Bytes+x.Bytes, a.Samples+x.Samples
		}
	}
	if a == nil {
		return nil, nil
	}
	if a.locations, err = loadLocations(f); err != nil {
		return nil, err
	}
	for i := range a.Entries {
		a.charge(&a.Entries[i])
	}
	return a, nil
}

// charge finds the first frame outside the runtime, and drops the locations inside it.
func (a *Allocations) charge(e *AllocationEntry) {
	if e.Function = notSampled; len(e.Stack) == 0 {
		return
	}
	// The runtime gives some of its functions the name of another package, such as
	// reflect.unsafe_New. Only their files tell them apart.
	folder := path.Dir(a.locations.frames(e.Stack[0])[0].File)
	outside := func(f recording.Frame) bool {
		named := strings.HasPrefix(f.Function, "runtime.") || strings.HasPrefix(f.Function, "internal/runtime/")
		filed := f.File != "" && path.Dir(f.File) == folder
		return !named && !filed && !generated(f)
	}
	for depth, id := range e.Stack {
		frames := a.locations.frames(id)
		if i := slices.IndexFunc(frames, outside); i >= 0 {
			e.Function, e.Stack = frames[i].Function, e.Stack[depth:]
			return
		}
	}
	e.Function = byRuntime
}

// AddTo adds the allocations to a profile, as samples with types of their own: alloc_space,
// and gc_cost if the run's cost of GC is known.
func (a *Allocations) AddTo(out *profile.Profile, gcCostJ *float64) {
	types := []*profile.ValueType{{Type: "alloc_space", Unit: "bytes"}}
	if gcCostJ != nil {
		types = append(types, &profile.ValueType{Type: "gc_cost", Unit: EnergyUnit})
	}
	// In a profile that also has CPU time, the first type counts only the samples of that.
	alone := len(out.SampleType) == 0
	if alone {
		out.SampleType = []*profile.ValueType{{Type: "samples", Unit: "count"}}
		out.DefaultSampleType = types[0].Type
	}
	first := len(out.SampleType)
	out.SampleType = append(out.SampleType, types...)
	for _, s := range out.Sample {
		s.Value = append(s.Value, make([]int64, len(types))...)
	}
	b := builder{out, map[uint32]*profile.Location{}, map[recording.Frame]*profile.Function{}}
	for _, e := range a.Entries {
		s := &profile.Sample{Value: make([]int64, len(out.SampleType))}
		if s.Value[first] = e.Bytes; alone {
			s.Value[0] = e.Samples
		}
		if gcCostJ != nil {
			s.Value[first+1] = int64(math.Round(1e6 * *gcCostJ * float64(e.Bytes) / float64(a.Bytes)))
		}
		if s.Location = b.stack(e.Stack, a.locations); len(e.Stack) == 0 {
			// No location has the ID 0.
			s.Location = append(s.Location, b.location(0, []recording.Frame{{Function: notSampled}}))
		}
		out.Sample = append(out.Sample, s)
	}
}
