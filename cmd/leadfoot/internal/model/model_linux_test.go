package model

import (
	"slices"
	"testing"
)

func TestClocksAreDistantAndIncludeBothEnds(t *testing.T) {
	for _, c := range []struct{ steps, want []int }{
		{[]int{600, 1200}, []int{600, 1200}},
		{[]int{600, 700, 800, 900, 1000, 1100, 1200, 1300, 1400, 1500}, []int{600, 900, 1200, 1500}},
		{[]int{100, 101, 102, 103, 2000}, []int{100, 102, 103, 2000}},
		{[]int{100, 1997, 1998, 1999, 2000}, []int{100, 1997, 1998, 2000}},
	} {
		if got := clocks(c.steps); !slices.Equal(got, c.want) {
			t.Errorf("of %v it chooses %v, want %v", c.steps, got, c.want)
		}
	}
}
