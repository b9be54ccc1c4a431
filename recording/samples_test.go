package recording

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestSamplesWithChangesOfEveryLengthComeBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	change := func(bits int) int64 { return int64(r.Uint64()>>(64-r.IntN(bits))) * int64(1-2*r.IntN(2)) }
	for round := range 200 {
		want, timeBits := make(Samples, 300), []int{1, 9, 50}[round%3]
		last, step := Sample{End: 1e18, Window: time.Second}, Time(50_000)
		for i := range want {
			step += Time(change(timeBits))
			last = Sample{
				last.End + step, last.Window + time.Duration(change(timeBits)),
				last.Raw + change(1+round%65), last.Aux + change(40), r.IntN(9) == 0,
			}
			want[i] = last
		}
		record := want.appendRecord(nil)
		var got Samples
		d := decoder{rest: append(slices.Clone(record), "the next record"...)}
		if got.readRecord(&d); d.err != nil || string(d.rest) != "the next record" || !slices.Equal(got, want) {
			t.Fatalf("round %d: %v, with %q left:\n%v\nwant\n%v", round, d.err, d.rest, got, want)
		}
		d = decoder{rest: record[:r.IntN(len(record))]}
		if got.readRecord(&d); !errors.Is(d.err, errRecord) {
			t.Fatalf("round %d: a cut record gave the error %v", round, d.err)
		}
	}
}
