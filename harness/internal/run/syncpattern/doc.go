// Package syncpattern plays a pattern of CPU load by which a recording can be found
// in the file of a meter that has a clock of its own.
package syncpattern
