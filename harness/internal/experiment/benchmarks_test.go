package experiment

import (
	"testing"

	"leadfoot/harness/internal/experiment/trial"
)

func TestOperationsFitTheTime(t *testing.T) {
	// Each did 100 operations with the timer on for 0.125 s. The second had it stopped for most of 4 s.
	timings, err := trial.ParseTimings("A 100 1 125000001 125000000\nB 100 1 2 1 3 4000000001 124999999\n")
	if err != nil || len(timings) != 2 {
		t.Fatal(timings, err)
	}
	for i, want := range []int{800, 100} {
		if got := operationsFor(timings[i], 1); got != want {
			t.Errorf("%s gets %d operations, want %d", timings[i].Name, got, want)
		}
	}
	for _, damaged := range []string{"A 100 1 2 1", "A 100 1 2\n", "A x 1 2 1\n", "A\n"} {
		if _, err := trial.ParseTimings(damaged); err == nil {
			t.Errorf("%q was read", damaged)
		}
	}
}
