package sim

import (
	"math"
	"sort"

	"leadfoot/recording"
)

// maxKnots bounds a warp's memory. Past it, the older half loses detail.
const maxKnots = 1 << 17

// A warp maps observed time to the board's. It is a line through its knots,
// with a slope of one beyond them.
type warp []knot

type knot struct{ observed, virtual recording.Time }

func (k knot) shift() recording.Time { return k.virtual - k.observed }

func (w *warp) extend(k knot) {
	knots := *w
	n := len(knots)
	if n >= 2 && k.shift() == knots[n-1].shift() && k.shift() == knots[n-2].shift() {
		knots[n-1] = k
		return
	}
	if n == maxKnots {
		for i := range n / 4 {
			knots[i] = knots[2*i]
		}
		knots = append(knots[:n/4], knots[n/2:]...)
	}
	*w = append(knots, k)
}

// at keeps zero, which stands for "not known".
func (w warp) at(t recording.Time) recording.Time {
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
