package main

import "testing"

func TestDoctor(t *testing.T) {
	t.Parallel()
	runScripts(t, "doctor")
}
