package main

import "testing"

func TestCalibrate(t *testing.T) { runScripts(t, "calibrate") }
