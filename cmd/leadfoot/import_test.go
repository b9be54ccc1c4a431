package main

import "testing"

func TestImport(t *testing.T) {
	t.Parallel()
	runScripts(t, "import", "TZ=UTC")
}
