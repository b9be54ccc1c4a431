package main

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// figures are what one trial measured, by name.
type figures map[string]float64

// results holds each arm's trials in the order of the rounds.
type results map[string][]figures

// interleave runs every arm once a round, in a new order each time.
func interleave(rounds int, arms map[string]func() figures) results {
	names, r, all := slices.Sorted(maps.Keys(arms)), rand.New(rand.NewPCG(1, 1)), results{}
	for range rounds {
		r.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		for _, name := range names {
			all[name] = append(all[name], arms[name]())
		}
	}
	return all
}

func (r results) column(arm, figure string) (values []float64) {
	for _, f := range r[arm] {
		values = append(values, f[figure])
	}
	return values
}

// geometric returns the geometric mean with its t interval.
func geometric(values []float64) (mean, low, high float64) {
	logs := make([]float64, len(values))
	for i, v := range values {
		logs[i] = math.Log(v)
	}
	centre, deviation := stat.MeanStdDev(logs, nil)
	n := float64(len(logs))
	half := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * deviation / math.Sqrt(n)
	return math.Exp(centre), math.Exp(centre - half), math.Exp(centre + half)
}

const rowFormat = "%-40s %10s %10s  %-21s %-7s %s\n"

// row prints the ratios of paired values against a goal, if that is not zero.
func row(title, unit string, ours, baseline []float64, goal float64) {
	ratios := make([]float64, len(ours))
	for i := range ratios {
		ratios[i] = ours[i] / baseline[i]
	}
	ratio, low, high := geometric(ratios)
	limit, verdict := fmt.Sprintf("≤ %.3g", goal), "unsure"
	switch {
	case goal == 0:
		limit, verdict = "", ""
	case high <= goal:
		verdict = "holds"
	case low > goal:
		verdict = "MISSED"
	}
	typical := func(values []float64) string {
		mean, _, _ := geometric(values)
		return fmt.Sprintf("%.3g %s", mean, unit)
	}
	fmt.Printf(rowFormat, title, typical(ours), typical(baseline), fmt.Sprintf("%.2f (%.2f to %.2f)", ratio, low, high), limit, verdict)
}

// against is a row whose baseline is a fixed limit.
func against(title, unit string, ours []float64, limit float64) {
	row(title, unit, ours, slices.Repeat([]float64{limit}, len(ours)), 1)
}
