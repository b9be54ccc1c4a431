package sim

import (
	"sort"

	"leadfoot/recording"
)

// Truth is what the rail really drew, on the board's clock. It is for tests to
// hold estimates to, and none of it enters a recording.
type Truth struct {
	totals []total
}

// A total is the energy used up to an instant. Power is constant between two.
type total struct {
	at                recording.Time
	joules, collector float64
}

// EnergyJ returns all that the rail drew over a span.
func (t *Truth) EnergyJ(from, to recording.Time) float64 { return t.at(to).joules - t.at(from).joules }

// CollectorJ returns the energy above idle of marking and pauses over a span.
// Power that busy cores share is divided among them at each instant.
func (t *Truth) CollectorJ(from, to recording.Time) float64 {
	return t.at(to).collector - t.at(from).collector
}

// at continues the first and the last power beyond the ends.
func (t *Truth) at(when recording.Time) total {
	i := 1 + sort.Search(len(t.totals)-2, func(i int) bool { return t.totals[i+1].at >= when })
	from, to := t.totals[i-1], t.totals[i]
	share := float64(when-from.at) / float64(to.at-from.at)
	return total{
		when, from.joules + share*(to.joules-from.joules), from.collector + share*(to.collector-from.collector),
	}
}

// draw adds a stretch of constant power that ends at until.
func (t *Truth) draw(until recording.Time, watts, collectorWatts float64) {
	last := t.totals[len(t.totals)-1]
	if seconds := until.Sub(last.at).Seconds(); seconds > 0 {
		t.totals = append(t.totals, total{until, last.joules + watts*seconds, last.collector + collectorWatts*seconds})
	}
}

// forget drops what only a question about the time before keep would need.
func (t *Truth) forget(keep recording.Time) {
	i := sort.Search(len(t.totals)-2, func(i int) bool { return t.totals[i+1].at > keep })
	t.totals = t.totals[i:]
}
