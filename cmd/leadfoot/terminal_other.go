//go:build !linux && !darwin

package main

import (
	"os"

	"leadfoot/harness"
)

// This system has no status line, and no process groups.

type statusLine struct{}

func newStatusLine(*os.File) *statusLine  { return nil }
func (*statusLine) show(harness.Progress) {}
func (*statusLine) remove()               {}
func inForeground(*os.File) bool          { return true }
func dieOfInterrupt()                     {}
