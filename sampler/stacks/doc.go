// Package stacks samples a Go program's call stacks from outside, with perf
// events and frame pointers, and names them from the program's own tables. It
// needs Linux, and no privileges where kernel.perf_event_paranoid is 2 or less.
//
// Call [Start] with the process, and [Observer.Stop] at the end of the run.
// [StartAllocations] samples the stacks that allocate, and not those that use the CPU.
package stacks
