package analysis_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/analysis/internal/synthetic"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

const hostileFunction = "main.<script>\x1b[2J"

// allocations are 1,000 bytes in two batches, on so many samples for each stack.
func allocations(samples int64) []recording.Event {
	const refill, linked, inlined, hostile, start = 101, 102, 103, 104, 105
	at := func(id uint32, frames ...recording.Frame) recording.Event {
		return recording.Location{ID: id, Frames: frames}
	}
	return []recording.Event{
		at(refill, recording.Frame{Function: "runtime.(*mcache).refill", File: "/go/src/runtime/mcache.go"}),
		at(linked, recording.Frame{Function: "reflect.unsafe_New", File: "/go/src/runtime/malloc.go"}),
		at(inlined, recording.Frame{Function: "main.inlined"}, recording.Frame{Function: "main.main"}),
		at(hostile, recording.Frame{Function: hostileFunction}),
		at(start, recording.Frame{Function: "runtime.main"}),
		recording.Allocations{
			{Bytes: 250, Samples: samples, Stack: []uint32{refill, hostile, start}},
			{Bytes: 300, Samples: samples, Stack: []uint32{refill, linked, inlined, start}},
			{Bytes: 100, Samples: samples, Stack: []uint32{refill, start}},
		},
		recording.Allocations{
			{Bytes: 200, Samples: samples, Stack: []uint32{refill, inlined, start}},
			{Bytes: 100, Samples: samples, Stack: []uint32{refill, inlined, start}},
			{Bytes: 50},
		},
	}
}

func TestAllocatorsAreChargedOutsideTheRuntime(t *testing.T) {
	run := synthetic.Usual()
	run.More = allocations(100)
	r, p := exportProfile(t, run)
	want := []analysis.Allocator{
		{Function: "main.inlined", Bytes: 600, Share: 0.6}, {Function: hostileFunction, Bytes: 250, Share: 0.25},
		{Function: "[runtime]", Bytes: 100, Share: 0.1}, {Function: "[not sampled]", Bytes: 50, Share: 0.05},
	}
	if len(r.Allocators) != len(want) || warning.Has(r.Warnings, warning.AllocatorsFewSamples) {
		t.Fatalf("%+v, with the warnings %v", r.Allocators, r.Warnings)
	}
	cost := r.GCCost.EnergyJ
	for i, a := range r.Allocators {
		if want[i].GCCostJ = a.GCCostJ; a != want[i] || cost <= 0 || math.Abs(*a.GCCostJ-a.Share*cost) > 1e-9 {
			t.Errorf("got %+v with %g of %g J, want %+v", a, *a.GCCostJ, cost, want[i])
		}
	}

	var bytes, microjoules int64
	for _, s := range p.Sample {
		if s.Location[0].Line[0].Function.Name == "main.inlined" {
			bytes, microjoules = bytes+s.Value[1], microjoules+s.Value[2]
		}
	}
	if p.DefaultSampleType != "alloc_space" || bytes != 600 || math.Abs(float64(microjoules)-0.6e6*cost) > 2 {
		t.Errorf("main.inlined has %d bytes and %d µJ in %v", bytes, microjoules, p)
	}

	var text, page strings.Builder
	if err := r.WriteText(&text, analysis.TextOptions{}); err != nil {
		t.Fatal(err)
	}
	if err := r.WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	for _, out := range []string{text.String(), page.String()} {
		if !strings.Contains(out, "main.inlined") || strings.Contains(out, "\x1b") {
			t.Errorf("no allocators, or a raw escape, in:\n%s", out)
		}
	}
	if strings.Contains(page.String(), "main.<script>") {
		t.Error("a function's name is markup in the page")
	}
}

func TestAllocationsShareAProfileWithCPUTime(t *testing.T) {
	run, _ := profiledRun(t, recording.Profiling{Period: time.Millisecond, Callers: true})
	run.More = append(run.More, allocations(1)...)
	r, p := exportProfile(t, run)
	var types []string
	var bytes int64
	for _, sampleType := range p.SampleType {
		types = append(types, sampleType.Type)
	}
	for _, s := range p.Sample {
		bytes += s.Value[3]
	}
	if !slices.Equal(types, []string{"samples", "cpu", "energy", "alloc_space", "gc_cost"}) || bytes != 1000 {
		t.Errorf("the types are %v, with %d bytes", types, bytes)
	}
	if !warning.Has(r.Warnings, warning.AllocatorsFewSamples) {
		t.Errorf("five samples give only the warnings %v", r.Warnings)
	}
}
