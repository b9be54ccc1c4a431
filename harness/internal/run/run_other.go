//go:build !linux

package run

import "errors"

// ErrNeedsLinux is the answer to any request to measure on this machine.
var ErrNeedsLinux = errors.New("measuring needs Linux; " +
	"to measure on a board over ssh, add --on and its name, as in --on pi.local")
