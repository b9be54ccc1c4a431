package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"leadfoot/harness/internal/experiment/shell"
	"leadfoot/internal/linux/mono"
	"leadfoot/recording"
	"leadfoot/sampler"
	"leadfoot/sampler/gc"
)

// A setting may take as long to land as this many blocks, and always as long as leastLanding.
const landingBlocks = 6

var leastLanding = time.Minute

// awaitLanding waits until the process behaves as if it had always had the arm's settings. That takes two cycles:
// the first ends with a heap goal from the new settings, and the second when the heap has reached that goal. A
// failure means that this block must not count, and an error that no block can.
func (b *block) awaitLanding() (failure, err error) {
	limit := max(leastLanding, landingBlocks*b.Block)
	landing, cancel := context.WithTimeout(b.ctx, limit)
	defer cancel()
	ends := make(chan recording.Time, 2)
	sink := recording.SinkFunc(func(e recording.Event) {
		// A source writes one event at a time.
		if c, ok := e.(recording.Cycle); ok && len(ends) < cap(ends) {
			ends <- c.End
		}
	})
	source, err := gc.Open(sampler.Target{PID: b.Run.PID}, gc.Options{Source: b.Run.Events, QuickStart: true}, sink)
	if err != nil {
		return nil, err
	}
	for failure == nil && len(ends) < cap(ends) && source.Lost() == nil && b.program.process().Running() {
		if b.Load != "" {
			failure = shell.RunFor(b.ctx, b.request, "the load", b.Load)
		}
		if !mono.Sleep(landing, sampler.Interval) && len(ends) < cap(ends) {
			failure = cmp.Or(failure, fmt.Errorf("the service did not collect twice within %v, so the block would "+
				"not show the setting's effect; give it more work, or use a longer --block", limit))
		}
	}
	if err := errors.Join(source.Stop(), b.ctx.Err()); err != nil || failure != nil {
		return failure, err
	} else if len(ends) < cap(ends) {
		return nil, b.program.ended()
	}
	b.awaitMemory(landing)
	if first, second := <-ends, <-ends; b.Load == "" {
		// A block that always began just after a cycle would hold too few of them.
		share := rand.New(rand.NewPCG(b.request.Seed, 0)).Float64()
		mono.Sleep(b.ctx, time.Duration(share*float64(second.Sub(first))))
	}
	return nil, nil
}

// awaitMemory waits while the process is still giving back the memory of an earlier block.
func (b *block) awaitMemory(ctx context.Context) {
	const gap = 300 * time.Millisecond
	for before := b.program.process().ResidentMemory(); mono.Sleep(ctx, gap); {
		now := b.program.process().ResidentMemory()
		if now >= before-before/200 {
			return
		}
		before = now
	}
}
