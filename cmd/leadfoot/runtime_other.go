//go:build !linux

package main

// shedRuntimeSettings has nothing to do where no program is measured.
func shedRuntimeSettings() {}
