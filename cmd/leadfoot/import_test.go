package main

import "testing"

func TestImport(t *testing.T) { runScripts(t, "import", "TZ=UTC") }
