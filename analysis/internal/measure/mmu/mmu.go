// Package mmu computes minimum mutator utilisation: the least share of the
// processors that the collector left to the program in any window of a given
// length.
package mmu

import "slices"

// A Timeline records what the collector took from a run that starts at zero.
// Times are in seconds.
type Timeline struct {
	// taken[i] is the time taken up to at[i]. Between two points it is linear.
	at, taken []float64
	// The first judged points have been looked at. worst has, by window, the most that was taken around them.
	judged int
	worst  map[float64]float64
}

// Take notes that the collector had a share of the processors from start to
// end. What overlaps an earlier call is left out.
func (t *Timeline) Take(start, end, share float64) {
	if len(t.at) == 0 {
		t.at, t.taken = []float64{0}, []float64{0}
	}
	last := len(t.at) - 1
	if start = max(start, t.at[last]); end <= start {
		return
	}
	t.at = append(t.at, start, end)
	t.taken = append(t.taken, t.taken[last], t.taken[last]+(end-start)*min(max(share, 0), 1))
}

// Minimum returns the utilisation of the worst window in a run of the given
// duration, which is no shorter than the window.
func (t *Timeline) Minimum(window, duration float64) float64 {
	return max(1-t.worstUpTo(len(t.at), window, duration)/window, 0)
}

// Forget frees the room of what lies far back. Minimum can then be asked only for the given windows,
// which are in rising order, and for that duration.
func (t *Timeline) Forget(windows []float64, duration float64) {
	if len(t.at) == 0 || len(windows) == 0 {
		return
	}
	longest := windows[len(windows)-1]
	done, _ := slices.BinarySearch(t.at, t.at[len(t.at)-1]-longest)
	if done <= t.judged {
		return
	}
	if t.worst == nil {
		t.worst = map[float64]float64{}
	}
	for _, window := range windows {
		t.worst[window] = t.worstUpTo(done, window, duration)
	}
	needed, _ := slices.BinarySearch(t.at, t.at[done-1]-longest)
	needed = max(0, needed-1)
	t.at, t.taken, t.judged = slices.Delete(t.at, 0, needed), slices.Delete(t.taken, 0, needed), done-needed
}

// worstUpTo returns the most that was taken in a window with an edge at one of the first n points.
func (t *Timeline) worstUpTo(n int, window, duration float64) float64 {
	// The worst window has an edge at a point, or at an end of the run.
	worst := t.worst[window]
	for _, at := range t.at[t.judged:n] {
		for _, start := range [...]float64{at, at - window} {
			start = max(min(start, duration-window), 0)
			worst = max(worst, t.until(start+window)-t.until(start))
		}
	}
	return worst
}

func (t *Timeline) until(at float64) float64 {
	i, exact := slices.BinarySearch(t.at, at)
	if exact || i == 0 || i == len(t.at) {
		return t.taken[min(i, len(t.at)-1)]
	}
	return t.taken[i-1] + (t.taken[i]-t.taken[i-1])*(at-t.at[i-1])/(t.at[i]-t.at[i-1])
}
