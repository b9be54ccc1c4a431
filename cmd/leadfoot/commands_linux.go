package main

import "github.com/spf13/cobra"

// linuxCommands measure, or prepare a board for it.
var linuxCommands = []func() *cobra.Command{calibrateCommand, demoCommand, monitorCommand, restoreCommand}
