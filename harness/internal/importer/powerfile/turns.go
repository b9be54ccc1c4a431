package powerfile

import (
	"fmt"
	"math"
	"slices"

	"leadfoot/internal/stats"
	"leadfoot/internal/warning"
)

// A logger may write a row for each channel in turn, with no column that names them. One row of each is a round.

const (
	// maxTurns bounds the channels that are looked for, and maxEvenTurns those whose rows come evenly.
	maxTurns, maxEvenTurns = 32, 8
	// turnRows is how many of the first rows are looked at.
	turnRows = 2000
)

// checkTurns refuses rows that are of channels which no column names.
func (f *file) checkTurns(values []float64, times []int64, grouped bool) error {
	values = values[:min(len(values), turnRows)]
	choose := func(turns int) string {
		return fmt.Sprintf("rows of %d channels in turn (%.4g); choose one by its place, "+
			"as in --channel turn=1/%[1]d, or pass --channel all if the rows are one series", turns, values[:turns])
	}
	// A load cannot change when the rows come, unless a row is written when it changes.
	switch turns, pause := roundsOf(times, grouped); {
	case grouped && turns > 0 && goesRound(values, turns, 0.5):
		return fmt.Errorf("the file seems to have %s", choose(turns))
	case grouped || f.opts.Hold == HoldAfter:
		return nil
	case turns > 0 && goesRound(values, turns, inJumps(turns)) && !repeatsSooner(values, turns) &&
		!isCoarseClock(times, pause):
		f.channelsDoubt = fmt.Errorf("the file may have %s. For a log of changes, pass --hold after", choose(turns))
		return nil
	}
	// A few rows may repeat by chance.
	for turns := 2; turns <= min(maxEvenTurns, len(values)/16); turns++ {
		if !goesRound(values, turns, inJumps(turns)) {
			continue
		}
		if goesRound(values, turns, 0.4) && driftsApart(values, turns) {
			return fmt.Errorf("the file seems to have %s", choose(turns))
		}
		// Steady channels give just the rows that a square wave does.
		f.warn(warning.ColumnAssumed, fmt.Sprintf("%v was read as one load that repeats every %d rows. "+
			"It may instead hold %s", f.reading, turns, choose(turns)))
		break
	}
	return nil
}

// goesRound reports whether a number is far more like the one a round before it than like the one just before it.
// Both differences are taken at a quantile.
func goesRound(xs []float64, turns int, quantile float64) bool {
	if len(xs) < 4*turns {
		return false
	}
	var sizes, fromLastRow, fromLastRound []float64
	for r := turns; r < len(xs); r++ {
		sizes = append(sizes, math.Abs(xs[r]))
		fromLastRow = append(fromLastRow, math.Abs(xs[r]-xs[r-1]))
		fromLastRound = append(fromLastRound, math.Abs(xs[r]-xs[r-turns]))
	}
	least := max(4*stats.Quantile(fromLastRound, quantile), stats.Quantile(sizes, 0.5)/10)
	return stats.Quantile(fromLastRow, quantile) > least
}

// repeatsSooner reports whether the values repeat within a round, so that its pauses have another cause, such as a
// logger that saves every few rows.
func repeatsSooner(values []float64, turns int) bool {
	for part := 2; part < turns; part++ {
		if turns%part == 0 && goesRound(values, part, inJumps(turns)) {
			return true
		}
	}
	return false
}

// isCoarseClock reports whether the pauses are one tick longer than the other steps, which are whole ticks. Even rows
// get such times from a clock that ticks slowly: rows 10 ms apart come after 8 and 12 ms in turn, if it ticks every 4.
func isCoarseClock(times []int64, pause int64) bool {
	var short, long []int64
	for i := 1; i < min(len(times), turnRows); i++ {
		if step := times[i] - times[i-1]; step > pause {
			long = append(long, step)
		} else {
			short = append(short, step)
		}
	}
	step := stats.Quantile(short, 0.5)
	ticks := float64(step) / float64(stats.Quantile(long, 0.5)-step)
	return math.Abs(ticks-max(1, math.Round(ticks))) < 0.1
}

// inJumps is a quantile that lies among the jumps from row to row, even if only one turn differs from the others.
func inJumps(turns int) float64 { return 1 - 1/float64(turns) }

// driftsApart reports whether the sum of a round changes its level while one turn keeps its own. That is also
// so of a load that begins to switch on and off, but its turns were alike before.
func driftsApart(values []float64, turns int) bool {
	spread := func(xs []float64) float64 { return stats.Quantile(xs, 0.9) - stats.Quantile(xs, 0.1) }
	byTurn, sums := make([][]float64, turns), make([]float64, len(values)/turns)
	for r, v := range values[:len(sums)*turns] {
		byTurn[r%turns] = append(byTurn[r%turns], v)
		sums[r/turns] += math.Abs(v)
	}
	var noise, apart []float64
	for i := 1; i < len(sums); i++ {
		noise = append(noise, math.Abs(sums[i]-sums[i-1]))
		round := values[i*turns:][:turns]
		apart = append(apart, slices.Max(round)-slices.Min(round))
	}
	drift := spread(sums)
	return drift > max(stats.Median(sums)/10, 8*stats.Median(noise)) && stats.Quantile(apart, 0.05) > drift/8 &&
		slices.ContainsFunc(byTurn, func(turn []float64) bool { return spread(turn) < drift/8 })
}

// roundsOf returns how many rows come between two pauses, and the time that a pause exceeds. Both are zero unless
// the times show such rounds.
func roundsOf(times []int64, grouped bool) (turns int, pause int64) {
	var steps []float64
	for i := 1; i < min(len(times), turnRows); i++ {
		steps = append(steps, float64(times[i]-times[i-1]))
	}
	// The few longest steps may be gaps.
	longest, mean := stats.Quantile(slices.Clone(steps), 1-0.5/maxTurns), 0.0
	for _, step := range steps {
		mean += min(step, longest) / float64(len(steps))
	}
	pauses := len(slices.DeleteFunc(slices.Clone(steps), func(step float64) bool { return step <= 1.1*mean }))
	turns = int(math.Round(float64(len(steps)) / float64(max(1, pauses))))
	if turns < 2 || turns > maxTurns || !grouped && !goesRound(steps, turns, inJumps(turns)) {
		return 0, 0
	}
	return turns, int64(1.1 * mean)
}

// inTurn returns the test for the rows that have a given place, from 1, in rounds of so many turns. With zero
// turns, a round is the rows that share a time.
func (ch *chooser) inTurn(turn, turns int, doubt *error) func(line) bool {
	var series timeSeries
	if ch.opts.Time.Name != "" {
		series, _ = ch.namedTime() // An error comes again when the chosen rows are read.
	} else if all, _ := ch.timeSeries(); len(all) > 0 {
		series = all[0]
	}
	// Where a pause begins each round, a missing row does not shift those after it.
	found, pause := roundsOf(series.times, false)
	byPause := turns == 0 || turns == found
	if turns == 0 {
		pause = 0
	}
	// Without one, a step of about twice the usual may be a missing row, or a logger that was late.
	var steps []int64
	for i := 1; i < min(len(series.times), turnRows); i++ {
		steps = append(steps, series.times[i]-series.times[i-1])
	}
	gap := int64(math.MaxInt64)
	if !byPause && len(steps) > 0 {
		gap = stats.Quantile(steps, 0.9) * 7 / 4
	}
	place, latest := 0, int64(0)
	return func(l line) bool {
		cells := ch.sep.split(string(l.text))
		at, ok := series.fromRow(cells)
		if !ok || ch.sep.isComment(string(l.text)) || countValues(shapesOf(cells)) == 0 {
			return true // The reader of rows judges it.
		}
		if place > 0 && at-latest > gap && *doubt == nil {
			*doubt = fmt.Errorf("a row may be missing before line %d, so the turns after it may be another "+
				"channel's; choose the rows on one side of it with --lines, or add a column that names the channels",
				l.number)
		}
		if byPause && at-latest > pause || turns > 0 && place == turns {
			place = 0
		}
		place, latest = place+1, at
		return place == turn
	}
}
