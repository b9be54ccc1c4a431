package sim

import (
	"testing"

	"leadfoot/recording"
)

func TestLongClockMapStaysSmallAndKeepsItsRecentDetail(t *testing.T) {
	// Every other 10 ns of observed time takes 30 ns.
	const periods = 2 * maxKnots
	w := clockMap{{20, 40}}
	for i := range recording.Time(periods) {
		w.extend(instant{20*i + 30, 40*i + 70})
		w.extend(instant{20*i + 40, 40*i + 80})
	}
	if len(w) > maxKnots {
		t.Errorf("%d instants", len(w))
	}
	for _, tc := range []struct{ observed, want, slack recording.Time }{
		{0, 0, 0},
		{10, 30, 0},
		{1005, 2015, 10},
		{20*periods + 5, 40*periods + 15, 0},
		{20*periods + 120, 40*periods + 140, 0},
	} {
		if got := w.at(tc.observed); got < tc.want-tc.slack || got > tc.want+tc.slack {
			t.Errorf("%d maps to %d, want %d", tc.observed, got, tc.want)
		}
	}
}
