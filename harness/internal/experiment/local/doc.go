// Package local is the runner that makes trials on this machine. Make one with [New], and use it as package trial
// describes. All that a trial produces stays in memory, so that no write to the card is in the meter's reading.
package local
