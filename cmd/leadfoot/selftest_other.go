//go:build !linux

package main

import (
	"github.com/spf13/cobra"

	"leadfoot/harness"
)

// addSelfTest adds nothing, since the self-test runs on the board itself.
func addSelfTest(*cobra.Command, *harness.DoctorOptions) {}
