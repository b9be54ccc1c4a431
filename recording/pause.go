package recording

// FullPause is the kind of a pause that collects the whole heap.
const FullPause = "full"

// Pause returns a cycle that stops the program from start to end, and has no other phase.
func Pause(kind string, start, end Time) Cycle {
	return Cycle{Kind: kind, SweepTermination: start, Mark: end, MarkTermination: end, End: end}
}

// HeapAfter is the heap as a pause left it.
type HeapAfter struct {
	// UsedBytes includes the garbage that the pause did not look for.
	UsedBytes int64 `json:"used_bytes"`
	// CapacityBytes is the size to which the heap had grown.
	CapacityBytes int64 `json:"capacity_bytes"`
}
