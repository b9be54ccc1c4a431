//go:build !linux

package main

import "github.com/spf13/cobra"

var linuxCommands []func() *cobra.Command
