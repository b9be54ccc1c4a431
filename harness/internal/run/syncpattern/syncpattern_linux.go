package syncpattern

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"time"

	"leadfoot/internal/linux/mono"
	"leadfoot/recording"
)

const (
	pulses = 16
	// Pulses and rests are long enough for a meter of 50 samples a second.
	shortest = 30 * time.Millisecond
	longest  = 110 * time.Millisecond
	// roundsPerLook is the work between two looks at the clock. It takes a few microseconds.
	roundsPerLook = 2000
)

// Play loads every core in pulses for about two seconds, and writes each as a
// [recording.Pulse]. The pattern is new every time, so that the power file of
// another run does not match it.
func Play(sink recording.Sink) {
	played := make([]recording.Pulse, pulses)
	for i := range played {
		time.Sleep(shortest + rand.N(longest-shortest))
		played[i] = Load(shortest + rand.N(longest-shortest))
	}
	time.Sleep(longest)
	for _, p := range played {
		sink.Write(p)
	}
}

// Load keeps every core busy for one pulse. It takes the pulse to start when half of the cores have.
func Load(length time.Duration) recording.Pulse {
	cores := runtime.NumCPU()
	if runtime.GOMAXPROCS(0) < cores {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	}
	starts := make([]recording.Time, cores)
	end := mono.Now().Add(length)
	var spinners sync.WaitGroup
	for i := range starts {
		spinners.Go(func() {
			starts[i] = mono.Now()
			for x := uint32(i); mono.Now() < end; {
				x = Work(x, roundsPerLook)
			}
		})
	}
	spinners.Wait()
	slices.Sort(starts)
	return recording.Pulse{Start: min(starts[(cores-1)/2], end), End: end}
}

// Work does rounds of arithmetic on x. It needs no memory, so its speed follows the CPU's clock alone.
//
//go:noinline
func Work(x uint32, rounds int) uint32 {
	for range rounds {
		x = x*x + 1
	}
	return x
}
