//go:build !linux

package meter

import (
	"errors"

	"leadfoot/sampler/meter/internal/device"
	"leadfoot/sampler/meter/internal/spec"
)

func wakePromptly() (undo func()) { return func() {} }

// isGone is false, because closing a line that was unplugged does not fail here.
func isGone(error) bool { return false }

// These meters are read through Linux's drivers.
var (
	configureADS      = needsLinux
	configureINA      = needsLinux
	configureMCP      = needsLinux
	configureFNIRSI   = needsLinux
	configureIIO      = needsLinux
	configureHwmon    = needsLinux
	configurePowercap = needsLinux
	configurePMIC     = needsLinux
)

func openUSBTMC(string) (device.Port, error) {
	return nil, errors.New("only Linux can read a supply through usbtmc; use its network or serial port")
}

func needsLinux(s *spec.Spec, _ *config) {
	s.Refuse("only Linux can read this kind of meter; connect it to the board, and name it with --meter")
}
