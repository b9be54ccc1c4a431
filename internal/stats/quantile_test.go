package stats

import "testing"

func TestQuantileAndMedian(t *testing.T) {
	for share, want := range map[float64]int{0: 1, 0.5: 3, 0.99: 4, 1: 4} {
		if got := Quantile([]int{4, 1, 3, 2}, share); got != want {
			t.Errorf("the quantile at %v is %d, want %d", share, got, want)
		}
	}
	if got := Quantile([]int{}, 0.5); got != 0 {
		t.Errorf("no values give %d", got)
	}
	if even, odd := Median([]float64{4, 1, 3, 2}), Median([]float64{9, 1, 3}); even != 2.5 || odd != 3 {
		t.Errorf("the medians are %v and %v, want 2.5 and 3", even, odd)
	}
}
