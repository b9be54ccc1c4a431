package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"leadfoot/internal/stats"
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

const rowFormat = "%-40s %10s %10s  %-21s %-7s %s\n"

// row prints the ratios of paired values against a goal, if that is not zero.
func row(title, unit string, ours, baseline []float64, goal float64) {
	var ratios stats.Ratios
	for i := range ours {
		ratios.Add(baseline[i], ours[i])
	}
	change, low, high := ratios.Change(1)
	ratio, low, high := 1+change, 1+low, 1+high
	limit, verdict := fmt.Sprintf("≤ %.3g", goal), "unsure"
	switch {
	case goal == 0:
		limit, verdict = "", ""
	case len(ratios) < len(ours): // A value that is not positive has no ratio, and the rest prove nothing.
	case high <= goal:
		verdict = "holds"
	case low > goal:
		verdict = "MISSED"
	}
	typical := func(values []float64) string {
		return fmt.Sprintf("%.3g %s", stat.GeometricMean(values, nil), unit)
	}
	interval := fmt.Sprintf("%.2f (%.2f to %.2f)", ratio, low, high)
	fmt.Printf(rowFormat, title, typical(ours), typical(baseline), interval, limit, verdict)
}

// against is a row whose baseline is a fixed limit.
func against(title, unit string, ours []float64, limit float64) {
	row(title, unit, ours, slices.Repeat([]float64{limit}, len(ours)), 1)
}
