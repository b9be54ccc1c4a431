// Package hotspot knows the collectors and the settings of the HotSpot JVM, and works on any
// operating system. The packages below it observe a running JVM and read its log.
//
// Each pause of a collector is one cycle, with a kind. What the collector's threads do between
// pauses is recorded apart, as recording.Concurrent.
package hotspot

import "leadfoot/recording"

// Name is the runtime's name in recordings and reports.
const Name = "hotspot"

// The kinds of pause. They are those that the JVM itself counts apart.
const (
	// Young collects the young generation. G1's mixed pauses are of this kind too.
	Young = "young"
	// Full collects the whole heap.
	Full = recording.FullPause
	// ConcurrentCycle is a short pause within a collection that runs beside the program, such
	// as G1's remark and cleanup.
	ConcurrentCycle = "concurrent-cycle"
	// Minor and Major are the same for the two collections of a generational ZGC.
	Minor = "minor"
	Major = "major"
)

// The collectors, as in -XX:+UseSerialGC.
const (
	Serial   = "Serial"
	Parallel = "Parallel"
	G1       = "G1"
	Z        = "Z"
)

// Collectors lists those that can be measured.
var Collectors = []string{Serial, Parallel, G1, Z}

// ForcedCause is the cause that the JVM gives for a collection that the program asked for.
const ForcedCause = "System.gc()"
