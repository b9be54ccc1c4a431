// Package harness makes recordings. It wires observers, the governor and the
// simulated board to a program ([Run]), to a series of trials, or to logs made
// elsewhere, and it checks and calibrates the equipment.
//
// Measuring needs Linux. Helper processes are the running executable,
// started again; linking this package is all that they need.
package harness
