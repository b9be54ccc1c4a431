package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"leadfoot/harness"
	"leadfoot/internal/text/plaintext"
)

// runOneRound is "ab --round". It prints no report, since other jobs may still be at work.
func runOneRound(cmd *cobra.Command, e harness.Experiment) error {
	if e.Round == 0 {
		return usageError(errors.New("rounds count from 1; with Slurm, use --array=1-N"))
	}
	host, _ := os.Hostname() // A board without a name still runs its round.
	on := cmd.Flags().Lookup("on").Value.String()
	e.Host = cmp.Or(on[strings.LastIndex(on, "@")+1:], os.Getenv("SLURMD_NODENAME"), host)
	dir, err := runRounds(cmd.Context(), e, cmd.ErrOrStderr(), "-o")
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Round %d of %d is recorded. For the figures of all rounds so far: %s\n",
		e.Round, e.Rounds, plaintext.Command([]string{"leadfoot", "report", dir}))
	return nil
}
