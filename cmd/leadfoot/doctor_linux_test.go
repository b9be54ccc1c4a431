package main

import "testing"

func TestDoctor(t *testing.T) { runScripts(t, "doctor") }
