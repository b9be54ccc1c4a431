// Package analysis turns recordings into figures, and figures into reports. It
// touches no device, and works on any operating system.
//
// Go collects concurrently, so the energy drawn during a cycle is not the
// energy that the cycle caused. A [Report] gives both: EnergyJ is all that the
// rail drew, and CollectorJ is the collector's own part of what was above idle.
//
// docs/method.md explains the estimates, and docs/reports.md the output.
package analysis
