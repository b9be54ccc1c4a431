//go:build slow

package sim_test

import "testing"

func TestSlowAdaptiveHoldsItsBudget(t *testing.T) {
	for _, board := range []string{"pi4", "db845c", "apq8074"} {
		checkAdaptive(t, board, 500)
		checkAdaptive(t, board+",governor=ondemand", 500)
	}
}
