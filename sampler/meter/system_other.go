//go:build !linux

package meter

import "leadfoot/sampler/meter/internal/spec"

func wakePromptly() (undo func()) { return func() {} }

// isGone is false, because closing a line that was unplugged does not fail here.
func isGone(error) bool { return false }

// These meters are read through Linux's drivers.
var (
	configureADS      = needsLinux
	configureINA      = needsLinux
	configureIIO      = needsLinux
	configureHwmon    = needsLinux
	configurePowercap = needsLinux
	configurePMIC     = needsLinux
)

func needsLinux(s *spec.Spec, _ *config) {
	s.Refuse("only Linux can read this kind of meter; connect it to the board, and name it with --meter")
}
