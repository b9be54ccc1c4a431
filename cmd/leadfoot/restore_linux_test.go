package main

import "testing"

func TestRestore(t *testing.T) { runScripts(t, "restore") }
