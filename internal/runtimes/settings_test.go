package runtimes

import (
	"maps"
	"math"
	"strings"
	"testing"

	"leadfoot/recording"
)

func TestSettingsInForceAndOverridden(t *testing.T) {
	// The change to GOGC=50 is brief, and the events are out of order.
	inForce := SettingsInForce([]recording.Settings{
		{At: 90, GCPercent: 50, MemoryLimitBytes: math.MaxInt64},
		{At: 0, GCPercent: -1, MemoryLimitBytes: 1 << 30},
	}, 0, 100)
	if want := map[string]string{"GOGC": "off", "GOMEMLIMIT": "1GiB"}; !maps.Equal(inForce, want) {
		t.Fatalf("in force: %v, want %v", inForce, want)
	}
	asked := map[string]string{"GOGC": "200", "GOMEMLIMIT": "1024MiB", "GOMAXPROCS": "2"}
	got := OverriddenSettings(asked, inForce)
	if len(got) != 1 || !strings.HasPrefix(got[0], "GOGC=200 was asked for, but the program had GOGC=off.") {
		t.Errorf("overridden: %q", got)
	}
}

func TestASettingOfAnotherRuntimeIsForeign(t *testing.T) {
	jvm := SettingsInForce([]recording.Settings{{Collector: "G1", MaxHeapBytes: 2 << 30}}, 0, 1)
	if want := map[string]string{"java-gc": "G1", "java-heap": "2g"}; !maps.Equal(jvm, want) {
		t.Fatalf("in force: %v, want %v", jvm, want)
	}
	for variable, want := range map[string]bool{"GOGC": true, "java-options": false, "PATH": false} {
		if _, foreign := Foreign(variable, jvm); foreign != want {
			t.Errorf("%s is foreign to a JVM: %t", variable, foreign)
		}
	}
	if _, foreign := Foreign("GOGC", nil); foreign {
		t.Error("GOGC is foreign to a run whose settings are not known")
	}
}
