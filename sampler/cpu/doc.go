// Package cpu observes when a program's threads run, and how busy the rest of
// the machine is. It needs Linux, and no privileges where
// kernel.perf_event_paranoid is 2 or less.
//
// Call [Start] with the process, tell it of each cycle with [Observer.Collected], and
// then call [Observer.Stop].
package cpu
