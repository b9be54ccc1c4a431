package mmu

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestAgainstEveryWindow(t *testing.T) {
	const ticks = 200
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		var timeline Timeline
		var taken [ticks]float64
		for at := r.IntN(20); at < ticks; at += r.IntN(3) * r.IntN(30) {
			end, share := min(at+1+r.IntN(15), ticks), min(2*r.Float64(), 1)
			timeline.Take(float64(at), float64(end), share)
			for ; at < end; at++ {
				taken[at] = share
			}
		}
		window, want := 1+r.IntN(ticks), 1.0
		for start := 0; start+window <= ticks; start++ {
			sum := 0.0
			for _, share := range taken[start : start+window] {
				sum += share
			}
			want = min(want, 1-sum/float64(window))
		}
		if got := timeline.Minimum(float64(window), ticks); math.Abs(got-want) > 1e-9 {
			t.Fatalf("seed %d, window %d: got %v, want %v", seed, window, got, want)
		}
	}
}

func TestWithoutCollections(t *testing.T) {
	if got := new(Timeline).Minimum(1, 2); got != 1 {
		t.Errorf("got %v", got)
	}
}
