package main

import "testing"

func TestTune(t *testing.T) {
	t.Parallel()
	runScripts(t, "tune")
}
