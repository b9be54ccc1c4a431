//go:build slow

package tune

import "testing"

func TestSlowTheChoiceIsNearTheBestOfAGrid(t *testing.T) {
	const programs = 200
	s := judge(t, 0, programs)
	t.Logf("of %d programs, in %d runs each: %+v", programs, s.runs/programs, s)
	if s.near < programs*90/100 || s.kept < programs*98/100 {
		t.Error("fewer than 90% are within 2% of the best, or fewer than 98% keep to the limits")
	}
	if 100*s.covered < 93*s.intervals || 100*s.chosenCovered < 93*s.chosen {
		t.Error("fewer than 93% of the intervals cover the true change")
	}
}
