// Package analysis turns recordings into figures, and figures into reports. It
// touches no device, and works on any operating system.
//
// Call [Analyze] on an open recording, or [AnalyzeExperiment] on an experiment's
// folder. Then read the result's fields, or call one of its Write methods.
//
// Go collects concurrently, so the energy drawn during a cycle is not the
// energy that the cycle caused. A [Report] gives both: EnergyJ is all that the
// rail drew, and CollectorJ is the collector's own part of what was above idle.
//
// docs/method.md explains the estimates, and docs/reports.md the output.
package analysis
