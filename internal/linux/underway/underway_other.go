//go:build !linux

package underway

// Mark does nothing, since only Linux is measured.
func Mark(string) (end func()) { return func() {} }
