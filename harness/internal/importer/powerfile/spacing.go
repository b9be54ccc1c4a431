package powerfile

import (
	"fmt"
	"slices"
	"time"

	"leadfoot/internal/stats"
)

// gapSteps is how many of the file's longer steps make a gap.
const gapSteps = 5

// A spacing says how far apart a file's times are, in nanoseconds.
type spacing struct {
	// period is the mean time between rows.
	period float64
	// Rows at most close apart form a group, whose stamps are not their own.
	close int64
	// step is the usual time between groups, and gap the longest without a hole.
	step, gap int64
	// disorder is the furthest that a row may lie before the one above it.
	disorder int64
	// grouped is set when many rows share their stamp or nearly so.
	grouped bool
	// truncated is set when that comes from a clock with too few digits, so that
	// rows come after their stamp. In a burst from a USB link they come before.
	truncated bool
}

func measureSpacing(times []int64) (spacing, error) {
	var steps []int64
	for i := 1; i < len(times); i++ {
		steps = append(steps, times[i]-times[i-1])
	}
	if len(steps) == 0 {
		return spacing{}, errTooShort
	}
	if stats.Quantile(steps, 0.5) < 0 {
		return spacing{}, errNewestFirst
	}
	steps = slices.DeleteFunc(steps, func(s int64) bool { return s < 0 })
	var p spacing
	// Bursts have many long steps. A few are holes in a file without bursts, and no link holds rows for seconds.
	long := steps[max(0, len(steps)-8)]
	if len(steps) > 64 && long > 20*stats.Quantile(steps, 0.75) && long < int64(2*time.Second) {
		short := steps[:len(steps)-7]
		if mean := sum(short) / int64(len(short)); mean > 4*stats.Quantile(steps, 0.5) {
			p.close = mean / 4
		}
	}
	within, _ := slices.BinarySearch(steps, p.close+1)
	between := steps[within:]
	if len(between) == 0 {
		return spacing{}, fmt.Errorf("the first %d rows all have one time; "+
			"name another column with --time-column, or pass --rate", len(times))
	}
	p.step = stats.Quantile(between, 0.5)
	// The longest step is left out, since in a short file it may itself be the gap.
	longStep := stats.Quantile(between[:max(1, len(between)-1)], 0.9)
	p.gap = gapSteps * min(longStep, largest/gapSteps)
	p.grouped = within > len(steps)/4
	isLastDigit := slices.Contains(powersOfTen[:], p.step) || p.step == int64(time.Minute)
	p.truncated = p.grouped && steps[within-1] == 0 && between[0] == p.step && isLastDigit
	p.disorder = p.gap
	unbroken, _ := slices.BinarySearch(steps, p.gap+1)
	p.period = float64(sum(steps[:unbroken])) / float64(unbroken)
	if p.truncated {
		p.period = truncatedPeriod(times, p)
	}
	return p, nil
}

func sum(xs []int64) (total int64) {
	for _, x := range xs {
		total += x
	}
	return total
}

// truncatedPeriod leaves out the first group and the last, which are partial.
func truncatedPeriod(times []int64, p spacing) float64 {
	first := slices.IndexFunc(times, func(t int64) bool { return t != times[0] })
	last := slices.Index(times, times[len(times)-1])
	if last <= first {
		return float64(p.step) / float64(max(first, len(times)-first))
	}
	var span int64
	for i := first; i < last; i++ {
		span += max(0, min(p.step, times[i+1]-times[i]))
	}
	return float64(max(span, p.step)) / float64(last-first)
}
