// Package gc observes the garbage collections of an unmodified Go program from
// outside, and writes a [recording.Cycle] for each. It needs Linux.
//
// Every source but the last gives the runtime's own nanosecond stamps:
//
//	ebpf     uprobes copy them; needs root, and also sees the end of sweep
//	watch    hardware watchpoints catch them as they are written
//	poll     a timer reads them, and counts the cycles that it missed
//	gctrace  no cycle is written: the caller parses the runtime's own lines
package gc
