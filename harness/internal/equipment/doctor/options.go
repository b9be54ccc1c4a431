package doctor

// Options says what to examine. All of it may be empty.
type Options struct {
	// Root holds the machine's sys, proc, dev and boot.
	Root string
	// Board names a profile to use in place of the detected one.
	Board string
	// Meter is the spec of a meter to try out, which loads the CPU for a few seconds. Empty is
	// the board's own meter, if it has one.
	Meter string
	// Elsewhere, unless nil, holds the findings on a meter that another machine reads. They stand in for Meter.
	Elsewhere []Finding
}
