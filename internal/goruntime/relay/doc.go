// Package relay takes gctrace lines out of a program's standard error.
//
// The work is done by a process of its own that outlives the harness and never
// waits for it, so that the program neither stalls nor dies of SIGPIPE. Its
// pipe is in packet mode, which keeps each write apart and so lets a line be
// recognised although other output falls in its middle.
package relay
