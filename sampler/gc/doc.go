// Package gc observes the garbage collections of a process, whatever its runtime.
// Call [Open] with the process and a sink, which then gets a recording.Cycle for
// each collection until the [Source] is stopped. It needs Linux.
package gc
