//go:build unix && !linux

package caller

import "os"

// mountMaySetModes is not known on this system.
func mountMaySetModes(*os.File) bool { return false }
