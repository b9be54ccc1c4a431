package metrics

import (
	"testing"

	"leadfoot/internal/test/testtarget"
)

func checkAllocations(t *testing.T, program string) {
	t.Helper()
	got, own := play(t, program, "sizes", "", Request{
		Names: []string{"allocations", "allocated_bytes"}, Foci: []string{"function=main.everyKind"},
	})
	if got["allocations"] != own["objects"] || got["allocated_bytes"] != own["bytes"] || own["objects"] == 0 {
		t.Errorf("measured %v; the program counted %v", got, own)
	}
}

func TestEveryKindOfAllocationIsCountedOnce(t *testing.T) {
	checkAllocations(t, subject(t, testtarget.Options{Stripped: true}))
}
