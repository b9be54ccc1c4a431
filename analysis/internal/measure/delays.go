package measure

import (
	"time"

	"leadfoot/analysis/internal/result"
	"leadfoot/internal/stats"
)

// keptDelays bounds the memory of [delays]. Past it, quantiles are from an even selection.
const keptDelays = 1 << 16

// delays gathers many for a summary.
type delays struct {
	// kept has those whose number has none of the bits of skipMask.
	kept            []time.Duration
	count, skipMask int64
	longest         time.Duration
}

func (d *delays) add(delay time.Duration) {
	if d.count == 0 || delay > d.longest {
		d.longest = delay
	}
	if d.count&d.skipMask == 0 {
		d.kept = append(d.kept, delay)
	}
	if d.count++; len(d.kept) == keptDelays {
		for i := range keptDelays / 2 {
			d.kept[i] = d.kept[2*i]
		}
		d.kept, d.skipMask = d.kept[:keptDelays/2], 2*d.skipMask+1
	}
}

// summary is nil without a delay.
func (d *delays) summary() *result.Delay {
	if d.count == 0 {
		return nil
	}
	at := func(share float64) float64 { return stats.Quantile(d.kept, share).Seconds() }
	return &result.Delay{MedianS: at(0.5), P99S: at(0.99), MaxS: d.longest.Seconds()}
}
