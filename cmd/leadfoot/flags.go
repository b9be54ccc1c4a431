package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// repeats reports whether a flag collects values. Any other keeps only its last.
func repeats(f *pflag.Flag) bool {
	_, ok := f.Value.(pflag.SliceValue)
	return ok
}

// refuseRepeats fails if the command line, from which cmd was chosen, gives a
// flag twice that cannot repeat. It sets no flag.
func refuseRepeats(cmd *cobra.Command, line []string) error {
	_, args, err := cmd.Root().Find(line)
	if err != nil || cmd.DisableFlagParsing {
		return nil // The shell is asking for completions, of a line that is not finished.
	}
	seen := map[string]bool{}
	var twice *pflag.Flag
	err = cmd.Flags().ParseAll(args, func(f *pflag.Flag, _ string) error {
		if seen[f.Name] && !repeats(f) {
			twice = f
		}
		seen[f.Name] = true
		return nil
	})
	if twice != nil {
		return fmt.Errorf("--%s is given twice, and it cannot repeat; keep one", twice.Name)
	}
	return err
}

// wantArgs accepts exactly n arguments, which what describes.
func wantArgs(n int, what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != n {
			return fmt.Errorf("name %s, not %d", what, len(args))
		}
		return nil
	}
}
