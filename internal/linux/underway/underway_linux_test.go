package underway

import (
	"testing"

	"leadfoot/internal/test/testboard"
)

func TestAMachineIsMarkedUntilItsLastMarkEnds(t *testing.T) {
	root, other, bare := testboard.New(t), testboard.New(t), t.TempDir()
	endFirst, endSecond := Mark(root), Mark(root)
	defer Mark(bare)()
	endFirst()
	Any(root) // Asking must not take the mark away.
	if !Any(root) || Any(other) || Any(bare) {
		t.Errorf("marked: %t, another board: %t, one without cpufreq: %t", Any(root), Any(other), Any(bare))
	}
	if endSecond(); Any(root) {
		t.Error("a mark is left")
	}
}
