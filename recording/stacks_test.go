package recording

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestStackSamplesRoundTrip(t *testing.T) {
	var got StackSamples
	for _, want := range []StackSamples{
		{{
			At: 5000, Used: 1000, CPU: 3, Thread: 70, Stack: []uint32{1, 300, 1 << 31},
		}, {At: 5001, Used: 900, Thread: 9, Stack: []uint32{2}}},
		{{At: 7000, Used: 1000, Thread: 9, Stack: []uint32{4}}},
	} {
		d := decoder{rest: want.appendRecord(nil)}
		got.readRecord(&d)
		if diff := cmp.Diff(want, got); diff != "" || d.err != nil || len(d.rest) > 0 {
			t.Errorf("error %v, %d bytes left (-want +got):\n%s", d.err, len(d.rest), diff)
		}
	}
}
