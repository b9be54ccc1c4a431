package result

import (
	"math"
	"strconv"

	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/quantity"
)

// LoadFigure returns one of the figures that the load printed, or nil.
func (f *TrialFigures) LoadFigure(name string) *float64 {
	if x, known := f.LoadFigures[name]; known {
		return &x
	}
	return nil
}

// InUnit writes a figure of the load, or a limit, for people.
func InUnit(x float64, unit quantity.Unit) string {
	switch unit {
	case quantity.Seconds:
		return figure.Seconds(x)
	case quantity.Bytes:
		if x < 1<<20 {
			return strconv.FormatFloat(x, 'f', 0, 64) + " B"
		}
		return figure.Number(x/(1<<20)) + " MiB"
	case quantity.Fraction:
		return strconv.FormatFloat(math.Round(x*1e5)/1e3, 'f', -1, 64) + "%"
	}
	return figure.Number(x)
}
