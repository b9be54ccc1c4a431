package harness

import (
	"leadfoot/harness/internal/experiment"
	"leadfoot/harness/internal/experiment/trial"
)

type (
	// Benchmarks makes an [Experiment] a suite of Go benchmarks.
	Benchmarks = experiment.Benchmarks
	// A TestBinary is the build of one package's benchmarks.
	TestBinary = experiment.TestBinary
)

// TimingsVariable names the file to which a [TestBinary] writes when each benchmark's timer ran.
const TimingsVariable = trial.TimingsVariable

// ErrNoCommonBenchmark is an error of [RunExperiment] for [Benchmarks] whose sides cannot be compared.
var ErrNoCommonBenchmark = experiment.ErrNoCommonBenchmark
