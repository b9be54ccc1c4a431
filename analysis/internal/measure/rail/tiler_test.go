package rail

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"leadfoot/recording"
)

func TestSteadyTilingIsThatOfSingleSamples(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 1))
		// A reference of zero makes a reading infinite.
		meter := &recording.Meter{Scale: recording.Line{Gain: 1}, ReferenceScale: &recording.Line{Gain: 1},
			ReadsPower: true, Lag: time.Duration(r.IntN(9))}
		var samples recording.Samples
		var gaps []recording.Gap
		for at := recording.Time(1000); len(samples) < 500; at += recording.Time(r.IntN(14) - 2) {
			switch r.IntN(50) {
			case 0:
				at += recording.Time(r.IntN(200))
			case 1:
				gaps = append(gaps, recording.Gap{Start: at, End: at + recording.Time(r.IntN(30))})
			}
			samples = append(samples, recording.Sample{End: at, Window: time.Duration(r.IntN(20) - 1),
				Raw: r.Int64N(99), Aux: r.Int64N(40), Clipped: r.IntN(30) == 0})
		}
		fast := tiler{Trace: &Trace{Meter: meter, Step: 8}, gaps: gaps, pad: 1}
		slow := fast
		var got, want []Cell
		for part := range slices.Chunk(samples, 1+r.IntN(100)) {
			got = fast.add(got, part)
		}
		for _, s := range samples {
			want = slow.addOne(want, s)
		}
		if len(want) < 200 || !slices.Equal(got, want) || fast.open != slow.open {
			t.Fatalf("seed %d:\n%v\nwant\n%v", seed, got, want)
		}
	}
}
