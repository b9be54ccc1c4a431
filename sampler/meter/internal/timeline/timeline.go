// Package timeline maps a device's clock to ours.
//
// A reading cannot arrive before it was taken, and now and then one arrives with
// the link's least delay. So the map is the line that runs just under all recent
// arrivals: an edge of their lower convex hull. Late arrivals, however late, do
// not move it.
package timeline

import (
	"slices"
	"time"

	"leadfoot/recording"
)

const (
	// The quickest arrival of each bucket is kept, for as many buckets as memory.
	// Ten seconds is short enough to follow a ceramic resonator as it warms.
	bucket = 100 * time.Millisecond
	memory = 100
	// maxDrift allows for a microcontroller on its internal RC oscillator.
	maxDrift = 0.03
	// WarmUp is how much of the device's time a map needs before it is used.
	WarmUp = time.Second
)

// An arrival is a device time, and how far our clock was ahead of it on arrival,
// both in nanoseconds and relative to the first arrival's.
type arrival struct{ at, ahead float64 }

// A Map learns from arrivals and places readings. The zero value knows nothing.
type Map struct {
	first    time.Duration
	firstAt  recording.Time
	arrivals []arrival
	hull     []arrival
	// The line passes through anchor.
	anchor arrival
	slope  float64
	latest time.Duration
	placed recording.Time
}

// Reset forgets a clock that has restarted.
func (m *Map) Reset() { *m = Map{arrivals: m.arrivals[:0], hull: m.hull} }

// Observe learns that the reading stamped device had arrived by host.
func (m *Map) Observe(device time.Duration, host recording.Time) {
	if len(m.arrivals) == 0 {
		m.first, m.firstAt = device, host
	} else if device <= m.latest {
		return
	}
	m.latest = device
	a := arrival{float64(device - m.first), float64(host.Sub(m.firstAt) - (device - m.first))}
	last := len(m.arrivals) - 1
	switch {
	case last < 0 || time.Duration(a.at)/bucket != time.Duration(m.arrivals[last].at)/bucket:
		if len(m.arrivals) == memory {
			m.arrivals = slices.Delete(m.arrivals, 0, 1)
		}
		m.arrivals = append(m.arrivals, a)
	case m.above(a) < m.above(m.arrivals[last]):
		m.arrivals[last] = a
	default:
		return
	}
	m.fit()
}

// above returns how much later than the line an arrival came.
func (m *Map) above(a arrival) float64 { return a.ahead - m.anchor.ahead - m.slope*(a.at-m.anchor.at) }

func slope(a, b arrival) float64 { return (b.ahead - a.ahead) / (b.at - a.at) }

// fit takes the hull's edge at the middle of the arrivals, which is the line
// under them all with the least total delay.
func (m *Map) fit() {
	hull := m.hull[:0]
	var middle float64
	for _, a := range m.arrivals {
		for n := len(hull); n >= 2 && slope(hull[n-2], hull[n-1]) >= slope(hull[n-1], a); n-- {
			hull = hull[:n-1]
		}
		hull = append(hull, a)
		middle += a.at / float64(len(m.arrivals))
	}
	m.hull, m.anchor, m.slope = hull, hull[0], 0
	for i := 1; i < len(hull) && hull[i-1].at <= middle; i++ {
		m.slope = max(-maxDrift, min(slope(hull[i-1], hull[i]), maxDrift))
	}
	for _, a := range hull {
		if m.above(a) < 0 {
			m.anchor = a
		}
	}
}

// Ready reports whether the map has seen enough to be used.
func (m *Map) Ready() bool { return len(m.arrivals) >= 3 && m.latest-m.first >= WarmUp }

// At returns our time for a time of the device's.
func (m *Map) At(device time.Duration) recording.Time {
	since := device - m.first
	return m.firstAt.Add(since + time.Duration(m.anchor.ahead+m.slope*(float64(since)-m.anchor.at)))
}

// Place returns the window of the next reading, which ends at device and lasts
// for step. If it follows on from the last, the two touch: as the map is refined
// windows stretch a little, and time never runs backwards.
func (m *Map) Place(device, step time.Duration, follows bool) (end recording.Time, window time.Duration) {
	end = m.At(device)
	if follows && m.placed != 0 || end.Add(-step) < m.placed {
		off := end.Sub(m.placed) - step
		if off.Abs() < 2*time.Microsecond {
			off = 0 // Equal windows compress to nothing.
		}
		step += max(-step/8, min(off, step/8))
		end = m.placed.Add(step)
	}
	m.placed = end
	return end, step
}

// Clock reports the map. Its error is how far the typical quickest arrival lies
// above the line.
func (m *Map) Clock() recording.MeterClock {
	if len(m.arrivals) == 0 {
		return recording.MeterClock{}
	}
	var delays []float64
	for _, a := range m.arrivals {
		delays = append(delays, m.above(a))
	}
	slices.Sort(delays)
	return recording.MeterClock{
		Offset:   time.Duration(m.At(m.latest)) - m.latest,
		DriftPPM: -1e6 * m.slope / (1 + m.slope),
		Error:    max(time.Duration(delays[len(delays)/2]), 10*time.Microsecond),
	}
}
