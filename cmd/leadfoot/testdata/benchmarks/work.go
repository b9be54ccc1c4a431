// Package work is what the tests and the judge of "leadfoot bench" measure.
package work

// A commit raises extraSteps to make one benchmark cost more.
const steps, extraSteps = 20000, 0

// Sink keeps the results alive.
var Sink uint64

//go:noinline
func mix(x uint64, n int) uint64 {
	for i := 0; i < n; i++ {
		x = x*6364136223846793005 + x>>33 + 1
	}
	return x
}

//go:noinline
func checksum(x uint64, n int) uint64 {
	for i := 0; i < n; i++ {
		x = x*6364136223846793005 + x>>33 + 3
	}
	return x
}

// Steady does the same work in every commit.
func Steady(x uint64) uint64 { return mix(x, steps) }

// Changed does more in some.
func Changed(x uint64) uint64 { return checksum(x, steps+extraSteps) }
