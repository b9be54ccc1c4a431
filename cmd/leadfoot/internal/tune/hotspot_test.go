package tune

import (
	"testing"

	"leadfoot/internal/hotspot"
)

func TestAJVMsSettingsCrossCollectorsWithHeapsThatFit(t *testing.T) {
	all := hotspotSettings(program{
		inForce:   map[string]string{hotspot.CollectorKey: hotspot.G1},
		liveBytes: 30 * mib, goalBytes: 100 * mib, peakBytes: 160 * mib, mostBytes: 300 * mib,
	})
	if len(all[0].arm.Env) != 0 || all[0].collection != 1 {
		t.Errorf("the first is %+v", all[0])
	}
	perCollector, smaller, larger := map[string]int{}, false, false
	for _, s := range all {
		perCollector[s.arm.Env[hotspot.CollectorKey]]++
		if size := hotspot.ParseSize(s.arm.Env[hotspot.HeapKey]); size != 0 {
			if size < 60*mib || size > 240*mib || (size > 100*mib) != (s.collection < 1) {
				t.Errorf("it proposes %+v", s)
			}
			smaller, larger = smaller || size < 100*mib, larger || size > 200*mib
		}
	}
	n := len(all) / 3
	if perCollector[""] != n || perCollector[hotspot.Serial] != n || perCollector[hotspot.Parallel] != n ||
		!smaller || !larger {
		t.Errorf("it proposes %+v", all)
	}
}
