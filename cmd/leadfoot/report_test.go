package main

import "testing"

func TestReport(t *testing.T) {
	t.Parallel()
	runScripts(t, "report")
}
