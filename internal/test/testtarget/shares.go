package testtarget

import "testing"

// Shares builds a target whose functions main.seventy, main.twenty and main.ten allocate
// those percentages of its bytes; testdata/shares/main.go lists its flags.
func Shares(tb testing.TB, o Options) string {
	tb.Helper()
	return Build(tb, sourceOf("shares"), o)
}
