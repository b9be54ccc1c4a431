package sim

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"leadfoot/recording"
)

func TestStackSamplesStretchWithTheClock(t *testing.T) {
	halfSpeedFrom100 := func(at recording.Time) recording.Time { return at + max(at-100, 0) }
	batch := recording.StackSamples{{At: 50, Used: 10, Stack: []uint32{7}}, {At: 105, Used: 10}, {At: 200, Used: 10}}
	c := carrySamples(batch)
	batch[0].At, batch[0].Stack[0] = 1, 1
	want := recording.StackSamples{{At: 50, Used: 10, Stack: []uint32{7}}, {At: 110, Used: 15}, {At: 300, Used: 20}}
	if diff := cmp.Diff(recording.Event(want), c.retimed(halfSpeedFrom100)); diff != "" || c.latest != 200 {
		t.Errorf("the original ends at %d (-want +got):\n%s", c.latest, diff)
	}
}
