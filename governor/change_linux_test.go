package governor

import (
	"context"
	"errors"
	"testing"
	"time"

	"leadfoot/internal/test/testboard"
)

// No clock of a tree of plain files follows. The rig has the case in which it does.
func TestResponseOfAClockThatStays(t *testing.T) {
	defer func(was time.Duration) { changeTimeout = was }(changeTimeout)
	changeTimeout = time.Millisecond
	root := testboard.New(t)
	testboard.Set(t, root, "policy1/cpuinfo_cur_freq", "1200000")
	testboard.Set(t, root, "policy1/scaling_max_freq", "1200000")
	testboard.Set(t, root, "policy1/scaling_governor", "userspace")
	testboard.Set(t, root, "policy1/scaling_setspeed", "900000")
	found := testboard.Settings(root)

	got, err := MeasureResponse(t.Context(), root)
	must(t, err)
	if len(got) != 1 || got[0].Domain != 1 || got[0].HighKHz != 1200000 || got[0].Measured ||
		got[0].AskedKHz != 600000 || got[0].StayedKHz != 1200000 {
		t.Errorf("got %+v", got)
	}
	checkBack(t, root, found)

	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := MeasureResponse(interrupted, root); !errors.Is(err, context.Canceled) {
		t.Errorf("after an interrupt: %v", err)
	}
	checkBack(t, root, found)
}
