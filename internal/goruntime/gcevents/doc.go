// Package gcevents observes the garbage collections of an unmodified Go program
// from outside. Call [Open] with a process and a sink, which then gets a
// [recording.Cycle] for each collection until [Source.Stop]. It needs Linux.
//
// Every event source but the last gives the runtime's own nanosecond stamps:
//
//	ebpf     uprobes copy them; needs root, and also sees the end of sweep
//	watch    hardware watchpoints catch them as they are written
//	poll     a timer reads them, and counts the cycles that it missed
//	gctrace  the caller passes the runtime's own lines to [Source.Line]
package gcevents
