package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"leadfoot/governor"
	"leadfoot/internal/goruntime/gccontrol"
	"leadfoot/internal/linux/iiodev"
	"leadfoot/internal/text/plaintext"
)

func restoreCommand() *cobra.Command {
	var root string
	cmd := &cobra.Command{
		Use:   "restore",
		Short: "Put back the settings that a killed run left changed",
		Long: `Restore puts back the kernel's governor, its tunables, the frequency limits and
the program's affinities from the journal in /run/leadfoot. That is needed only
when both leadfoot and its governor process were killed outright, and the next
run does the same by itself.

It also ends the capture of an iio meter whose run was killed, and puts the
device's settings back, as the next run with that meter does. And it gives a
process its own GOGC and GOMEMLIMIT again after a killed "ab --write-runtime".`,
		Example: "  sudo leadfoot restore",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := governor.Restore(root)
			captures, captureErr := iiodev.Restore(root)
			values, valueErr := gccontrol.Restore(root)
			settings = slices.Concat(settings, captures, values)
			err = errors.Join(err, captureErr, valueErr)
			for _, s := range settings {
				fmt.Fprintln(cmd.OutOrStdout(),
					plaintext.Terminal(fmt.Sprintf("Restored %s to %s", s.Path, cmp.Or(s.Value, "nothing"))))
			}
			if err == nil && len(settings) == 0 {
				fmt.Fprintln(cmd.OutOrStdout(), "Nothing to restore: no run has left a setting changed.")
			}
			return err
		},
	}
	cmd.Flags().StringVar(&root, "root", "", "look for sys and run/leadfoot under `DIR`")
	return cmd
}
