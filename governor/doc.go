// Package governor decides what a board's clocks may do during a collection,
// sets them, and puts them back.
//
// [Parse] reads a policy as users write it. A [Policy] is that policy's state
// machine for one board: edges in, wanted limits out. It touches nothing, so a
// simulated board plays the very code that governs a real one. On Linux,
// Prepare runs it against cpufreq.
package governor
