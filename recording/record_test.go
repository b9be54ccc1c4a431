package recording

import (
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestVarintsOfEveryLength(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	want := []int64{math.MinInt64, math.MaxInt64}
	for shift := range 64 {
		want = append(want, 1<<shift, 1<<shift-1, -1<<shift, -1<<shift-1, int64(r.Uint64())>>shift)
	}
	for range 50 {
		r.Shuffle(len(want), func(i, j int) { want[i], want[j] = want[j], want[i] })
		var b []byte
		for _, x := range want {
			b = binary.AppendVarint(b, x)
		}
		got, d := make([]int64, len(want)), decoder{rest: b}
		if d.varints(got); d.err != nil || len(d.rest) > 0 || !slices.Equal(got, want) {
			t.Fatalf("got %v with %d bytes left (%v), want %v", got, len(d.rest), d.err, want)
		}
		d = decoder{rest: b[:r.IntN(len(b))]}
		if d.varints(got); !errors.Is(d.err, errRecord) {
			t.Fatalf("a cut record gave the error %v", d.err)
		}
	}
}
