//go:build !linux

package main

// ignoreRuntimeSettings has nothing to do where no program is measured.
func ignoreRuntimeSettings() {}
