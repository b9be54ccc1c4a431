// Package governor decides what a board's clocks may do during a cycle, sets them,
// and puts them back.
//
// Call [Parse] to read a policy as users write it, and give the [Spec] to harness.Run.
// Only Parse and its result are promised to other programs.
//
// The other names are for the harness. A [Policy] takes the events of cycles and
// returns the limits that it wants. It touches no file, so a simulated board runs the
// same code as a real one. On Linux, Prepare applies a policy through cpufreq.
//
// To add a policy, write its state machine in internal/policy, and name it in
// spec.go and in [NewPolicy].
package governor
