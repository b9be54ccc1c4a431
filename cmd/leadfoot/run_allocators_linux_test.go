package main

import (
	"bytes"
	"encoding/json"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"leadfoot/analysis"
	"leadfoot/internal/test/testtarget"
)

func TestAllocatorsAreRanked(t *testing.T) {
	if testing.Short() {
		t.Skip("it samples a real program for seconds")
	}
	shares := testtarget.Shares(t, testtarget.Options{Stripped: true, PIE: true})
	forEachSource(t, exactSources, func(t *testing.T, source string) {
		t.Helper()
		needSource(t, "watch") // What forbids watchpoints forbids breakpoints.
		v := invoke(t, "--allocators", "--events", source, "--", shares, "-mb", "400")
		if source != "ebpf" {
			v.asOrdinaryUser()
		}
		v.finish(0)
		var out bytes.Buffer
		execute([]string{"report", "--format", "json", filepath.Join(v.Dir, "run.lfr")}, nil, &out, &out)
		var r analysis.Report
		if err := json.Unmarshal(out.Bytes(), &r); err != nil || len(r.Allocators) < 3 {
			t.Fatalf("%v in %s", err, &out)
		}
		for i, want := range []analysis.Allocator{
			{Function: "main.seventy", Share: 0.7}, {Function: "main.twenty", Share: 0.2},
			{Function: "main.ten", Share: 0.1},
		} {
			got := r.Allocators[i]
			if got.Function != want.Function || math.Abs(got.Share-want.Share) > 0.05 ||
				!strings.Contains(v.stderr.String(), want.Function) {
				t.Errorf("allocator %d is %+v, want %+v, in:\n%s", i+1, got, want, &v.stderr)
			}
		}
		if numGC := printed(t, v.stdout.String(), "numgc"); source != "poll" && len(r.Cycles) != numGC {
			t.Errorf("%d cycles, but NumGC is %d; %v", len(r.Cycles), numGC, r.Warnings)
		}
	})
}
