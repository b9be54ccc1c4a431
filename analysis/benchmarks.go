package analysis

import (
	"leadfoot/analysis/internal/result"
)

// The parts of an [Experiment] on Go benchmarks.
type (
	// Bench is what was asked, and the verdict on all benchmarks together.
	Bench = result.Bench
	// Benchmark is one benchmark's figures and verdict.
	Benchmark = result.Benchmark
	// BenchmarkFigures are one side's figures per operation.
	BenchmarkFigures = result.BenchmarkFigures
	// Blame is a function's part in a rise of energy.
	Blame = result.Blame
)

// The values of [Verdict] that only benchmarks have.
const (
	Within      = result.Within
	Added       = result.Added
	Removed     = result.Removed
	NotCompared = result.NotCompared
)
