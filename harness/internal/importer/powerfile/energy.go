package powerfile

import (
	"fmt"
	"math"
	"slices"
)

// The ways in which a column holds energy.
const (
	// Counter is a running total.
	Counter = "counter"
	// PerRow is the energy since the row before.
	PerRow = "row"
)

// energyKind tells from the first values how a column holds energy. kind is empty if they leave that open. sign is
// -1 for a counter that runs down, as a battery's does.
func energyKind(values []float64) (kind string, sign int64) {
	rises, falls := risesAndFalls(values)
	if sign = 1; falls > rises {
		rises, falls, sign = falls, rises, -1
	}
	switch {
	case rises >= 5 && rises >= 10*falls:
		return Counter, sign
	case falls >= 2 && rises <= 3*falls:
		return PerRow, sign
	}
	return "", sign
}

func risesAndFalls[T int64 | float64](values []T) (rises, falls int) {
	for i := 1; i < len(values); i++ {
		if values[i] > values[i-1] {
			rises++
		} else if values[i] < values[i-1] {
			falls++
		}
	}
	return rises, falls
}

// meanPerRow is the mean energy of a row, in the column's unit. A counter's resets are left out.
func meanPerRow(values []float64, kind string, sign int64) (mean float64) {
	for i := 1; i < len(values); i++ {
		if kind == Counter {
			mean += max(0, float64(sign)*(values[i]-values[i-1]))
		} else {
			mean += math.Abs(values[i])
		}
	}
	return mean / float64(max(1, len(values)-1))
}

// startEnergy has the windower turn each row's energy into power.
func (f *file) startEnergy(w *windower) error {
	c := f.reading
	values := f.table.values(c)
	kind, sign := energyKind(values)
	switch {
	case c.unit.of == "":
		return fmt.Errorf("%v has no unit; pass --energy-unit, such as J, uJ or Wh", c)
	case len(values) < 2:
		return errTooShort
	case f.opts.EnergyKind != "":
		kind = f.opts.EnergyKind
	case kind == "":
		return fmt.Errorf("%v may be a running total, or the energy of each row; pass --energy counter or --energy row",
			c)
	}
	if f.energyKind = kind; kind == Counter {
		// The difference of two large totals needs all their digits.
		largestTotal := max(slices.Max(values), -slices.Min(values), 1)
		c.shift = min(f.table.decimalsWritten(c), 15-int(math.Log10(largestTotal)))
		f.counter = &counter{sign: sign}
		w.gap = largest // A total goes on counting while no row is written.
	}
	// The usual sample is then about a million.
	usual := max(meanPerRow(values, kind, sign)*math.Pow10(c.shift), 1e-3)
	w.perWindow = math.Pow10(int(math.Log10(1e6 * w.period / usual)))
	f.perSample = 1e9 * float64(c.unit.factor) / w.perWindow
	return nil
}

// A counter turns a running total into the energy since the row before.
type counter struct {
	sign    int64
	started bool
	total   int64
	// A total that falls was reset, or was misread. fallenAt and fallenTo hold it until the next change tells which.
	fallen             bool
	fallenAt, fallenTo int64
}

// add passes on a row in which the total has risen. A meter may count less often than its logger writes.
func (c *counter) add(w *windower, t, total int64) error {
	switch total *= c.sign; {
	case !c.started:
		c.started, c.total = true, total
		return w.add(t, 0, 0)
	case total == c.total:
		return nil
	case total < c.total && (!c.fallen || total <= c.fallenTo):
		c.fallen, c.fallenAt, c.fallenTo = true, t, total
		return nil
	case total < c.total:
		w.skipTo(c.fallenAt, "the energy counter started again")
		c.total = c.fallenTo
	}
	risen := total - c.total
	c.fallen, c.total = false, total
	return w.add(t, risen, 0)
}
