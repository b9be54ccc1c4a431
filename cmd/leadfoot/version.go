package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"leadfoot/internal/version"
	"leadfoot/recording"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Name this build",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintf(cmd.OutOrStdout(), "leadfoot %s %s/%s, %s, recording format %d\n",
				version.String(), runtime.GOOS, runtime.GOARCH, runtime.Version(), recording.Format)
		},
	}
}
