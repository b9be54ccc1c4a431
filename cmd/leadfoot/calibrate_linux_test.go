package main

import "testing"

func TestCalibrate(t *testing.T) {
	t.Parallel()
	runScripts(t, "calibrate")
}
