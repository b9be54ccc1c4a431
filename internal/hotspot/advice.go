package hotspot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"leadfoot/internal/runtimes/setting"
	"leadfoot/recording"
)

const overridden = "Look for a start script or a _JAVA_OPTIONS that sets it, or a program that starts the JVM afresh"

// Settings lists the settings whose effect can be read from the JVM.
var Settings = []setting.Setting{
	{
		Variable: CollectorKey, Asked: CollectorNamed, Remedy: overridden,
		InForce: func(s recording.Settings) string { return s.Collector },
	},
	{
		Variable: HeapKey, Remedy: overridden, Paces: true,
		Asked:   func(text string) string { return SizeText(ParseSize(text)) },
		InForce: func(s recording.Settings) string { return SizeText(s.MaxHeapBytes) },
	},
}

// largeHeap is the size above which a heap may not fit a board.
const largeHeap = 1 << 30

// Advise says what to try next.
func Advise(e setting.Evidence) string {
	switch {
	case e.Negligible:
		return "To save energy, look at the program's own work."
	case e.ForcedShare > 0.5:
		return "Most of that is calls of System.gc(): try -XX:+DisableExplicitGC."
	}
	// The limit says little by itself, since a heap may never grow to it.
	const growth, step = 2, 64 << 20
	capacity := cmp.Or(e.CapacityBytes, ParseSize(e.InForce[HeapKey]))
	if larger := (growth*capacity + step - 1) / step * step; larger > 0 && larger <= largeHeap {
		return fmt.Sprintf(`Try -Xms%s -Xmx%[1]s, and check it with "leadfoot ab --arm %s=%[1]s".`,
			SizeText(larger), HeapKey)
	}
	inUse := func(collector string) bool { return collector == e.InForce[CollectorKey] }
	others := strings.Join(slices.DeleteFunc([]string{Serial, Parallel, G1}, inUse), ",")
	return fmt.Sprintf(`Try another collector, with "leadfoot ab --sweep %s=%s".`, CollectorKey, others)
}
