package run

import (
	"bytes"
	"testing"
	"time"

	"leadfoot/internal/test/testboard"
	"leadfoot/recording"
)

// The kernel's governor is put back only after the last idle reading, so that must not outlast whoever asked.
func TestAnAbandonedRunHasNoLastIdleReading(t *testing.T) {
	for abandon, want := range map[bool]int{false: 2, true: 1} {
		var recorded bytes.Buffer
		abandoned := make(chan struct{})
		_, err := Run(t.Context(), Options{
			Command: []string{"true"}, Root: testboard.New(t), Meter: "none", MeterElsewhere: true,
			Idle: 50 * time.Millisecond, Output: &recorded, Abandoned: abandoned,
			Started: func(int) {
				if abandon {
					close(abandoned)
				}
			},
		}, nil)
		if err != nil {
			t.Fatal(err)
		}
		f, err := recording.NewFile(bytes.NewReader(recorded.Bytes()), int64(recorded.Len()))
		if err != nil {
			t.Fatal(err)
		}
		if idle, err := recording.All[recording.Idle](f); err != nil || len(idle) != want {
			t.Errorf("abandoned is %v, and the idle readings are %v, %v", abandon, idle, err)
		}
	}
}
