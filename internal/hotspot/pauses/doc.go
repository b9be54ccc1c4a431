// Package pauses observes the collections of an unmodified HotSpot JVM from outside, through the
// counters that it keeps by default. Call [Open] with a process and a sink, which then gets a
// recording.Cycle for each pause until [Source.Stop]. It needs Linux.
//
// There are two event sources, and the JVM waits for neither:
//
//	watch  hardware watchpoints note each pause as the JVM counts it
//	poll   a timer reads the counters, and counts the pauses that it missed
package pauses
