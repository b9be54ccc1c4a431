package tune

import (
	"math"

	"leadfoot/internal/hotspot"
	"leadfoot/internal/plan"
)

const (
	// leastJavaHeap is the smallest heap that is proposed, over what was live. Serial and Parallel keep a third
	// of the heap for new objects, and a JVM whose heap is too small does not slow down but fails.
	leastJavaHeap = 2
	// javaOutsideBytes is about the least that a JVM takes beside its heap.
	javaOutsideBytes = 40 * mib
)

// hotspotSettings crosses sizes of the heap with collectors. ZGC is tried only if the program has it, since
// it trades work for short pauses.
func hotspotSettings(p program) (all []setting) {
	own, heaps := p.inForce[hotspot.CollectorKey], hotspotHeaps(p)
	collectors := []string{""}
	for _, other := range []string{hotspot.Serial, hotspot.Parallel, hotspot.G1} {
		if other != own {
			collectors = append(collectors, other)
		}
	}
	for i, collector := range collectors {
		for _, heap := range heaps {
			env := map[string]string{}
			if size := heap.arm.Env[hotspot.HeapKey]; size != "" {
				env[hotspot.HeapKey] = size
			}
			if collector != "" {
				env[hotspot.CollectorKey] = collector
			}
			// Each collector is as far from every other.
			place := make([]float64, 1+len(collectors))
			place[0], place[1+i] = heap.place[0], 1
			heap.arm, heap.place = plan.Arm{Env: env}, place
			all = append(all, heap)
		}
	}
	return all
}

// hotspotHeaps lists the program's own heap, and then fixed sizes. As in Go, the collector's work falls as the room
// above what is live grows.
func hotspotHeaps(p program) []setting {
	heaps := []setting{{collection: 1, memory: 1, place: []float64{0}}}
	if p.goalBytes == 0 {
		return heaps
	}
	// A JVM does not touch all of its heap at once, so its peak can be below the heap's size.
	outside := max(p.peakBytes-p.goalBytes, min(javaOutsideBytes, p.peakBytes/2))
	room := max(p.peakBytes-outside-p.liveBytes, mib)
	top := min(0.95*p.mostBytes-outside, leastJavaHeap*p.liveBytes+mostRoom*room)
	const step = 8 * mib
	for size := math.Floor(top/step) * step; size >= max(leastJavaHeap*p.liveBytes, 2*step); {
		grown := (size - p.liveBytes) / room
		heaps = append(heaps, setting{
			arm:   plan.Arm{Env: map[string]string{hotspot.HeapKey: hotspot.SizeText(int64(size))}},
			place: []float64{math.Log2(grown) / 1.5}, collection: 1 / grown, memory: (size + outside) / p.peakBytes,
			mostLiveBytes: size / leastGoal,
		})
		size = math.Floor(0.85*size/step) * step
	}
	return heaps
}
