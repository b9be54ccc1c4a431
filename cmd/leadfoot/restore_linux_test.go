package main

import "testing"

func TestRestore(t *testing.T) {
	t.Parallel()
	runScripts(t, "restore")
}
