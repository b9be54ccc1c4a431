// Package health records a board's temperature, throttling and under-voltage
// through a run.
package health
