package sim

import (
	"math"
	"sort"

	"leadfoot/recording"
)

// maxKnots bounds a clockMap's memory. Past it, the older half loses detail.
const maxKnots = 1 << 17

// A clockMap maps observed time to the board's. It is a line through its instants,
// with a slope of one beyond them.
type clockMap []instant

type instant struct{ observed, virtual recording.Time }

func (k instant) shift() recording.Time { return k.virtual - k.observed }

func (w *clockMap) extend(k instant) {
	instants := *w
	n := len(instants)
	if n >= 2 && k.shift() == instants[n-1].shift() && k.shift() == instants[n-2].shift() {
		instants[n-1] = k
		return
	}
	if n == maxKnots {
		for i := range n / 4 {
			instants[i] = instants[2*i]
		}
		instants = append(instants[:n/4], instants[n/2:]...)
	}
	*w = append(instants, k)
}

// at keeps zero, which stands for "not known".
func (w clockMap) at(t recording.Time) recording.Time {
	if t == 0 {
		return 0
	}
	i := sort.Search(len(w), func(i int) bool { return w[i].observed >= t })
	switch {
	case i == len(w):
		return t + w[i-1].shift()
	case i == 0 || w[i].observed == t || w[i].shift() == w[i-1].shift():
		return t + w[i].shift()
	}
	from, to := w[i-1], w[i]
	share := float64(t-from.observed) / float64(to.observed-from.observed)
	return from.virtual + recording.Time(math.Round(share*float64(to.virtual-from.virtual)))
}
