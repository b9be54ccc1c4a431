//go:build !linux

package tty

import "leadfoot/sampler/meter/internal/device"

// Open puts the line at path in raw mode, and drops what it had received.
func Open(path string, baud int) (device.Port, error) { return openByLibrary(path, baud) }
