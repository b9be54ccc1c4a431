// Leadfoot measures what each garbage collection of a Go program costs in
// joules. Run "leadfoot help" for its commands.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"leadfoot/harness"
	"leadfoot/internal/caller"
	"leadfoot/internal/text/plaintext"
	"leadfoot/internal/version"
)

func main() {
	ignoreRuntimeSettings()
	os.Exit(execute(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

const (
	overview = `Leadfoot measures what garbage collection costs an unmodified Go program or JVM
in joules, and finds the setting or the clock that would save them.
On a PC without a meter it simulates a Raspberry Pi 4, and says so.`

	firstSteps = `  leadfoot demo
  leadfoot run -o run.lfr -- ./app
  leadfoot report run.lfr -o run.html
  leadfoot ab --arm GOGC=400 --arm policy=cap:70% -- ./app`
)

// commands lists every command of this build.
var commands = append([]func() *cobra.Command{
	abCommand, benchCommand,
	diffCommand, doctorCommand, importCommand, manualCommand, modelCommand, reportCommand, runCommand,
	tuneCommand, versionCommand,
}, linuxCommands...)

// needsRoot reports whether a command may use a meter, probes or cpufreq. Under sudo every other command runs as the
// user who called sudo.
func needsRoot(cmd *cobra.Command) bool {
	return cmd.Flags().Lookup("meter") != nil || cmd.Name() == "restore"
}

// An exitError ends the process with a chosen status. Without a cause it is
// silent.
type exitError struct {
	status int
	cause  error
}

func (e exitError) Error() string {
	if e.cause == nil {
		return fmt.Sprintf("exit status %d", e.status)
	}
	return e.cause.Error()
}

func (e exitError) Unwrap() error { return e.cause }

const (
	statusFailure = 1
	statusUsage   = 2

	// A command with this annotation exits with its program's status or a gate's, and so
	// keeps its own failures apart from that as env(1) does.
	passesStatus     = "passes-status"
	statusOwnFailure = 125
)

// usageError marks err as a mistake in the command line, unless it is the fault of a board that was asked about that.
func usageError(err error) error {
	if _, ok := errors.AsType[harness.RemoteError](err); ok {
		return err
	}
	return exitError{statusUsage, err}
}

// completeWith has shells offer these values for a flag that cmd has.
func completeWith(cmd *cobra.Command, flag string, values ...string) {
	// The flag exists.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// execute runs one command line and returns the exit status.
func execute(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	// What fails before a command has started is the command line.
	status := statusUsage
	root := &cobra.Command{
		Use:           "leadfoot",
		Short:         "Measure what each garbage collection of a Go program costs in joules",
		Long:          overview,
		Example:       firstSteps,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := refuseRepeats(cmd, args); err != nil {
				return err
			}
			if !needsRoot(cmd) {
				if err := caller.DropRoot(); err != nil {
					return exitError{statusFailure, err}
				}
			}
			if err := applySettings(cmd); err != nil {
				return err
			}
			if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
				return err
			}
			status = statusFailure
			return nil
		},
	}
	root.Flags().Bool("version", false, "name this build")
	for _, command := range commands {
		root.AddCommand(command())
	}
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteC()
	if err := closeRemote(cmd); err != nil {
		printError(stderr, err) // The results are stored by now.
	}
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		if status = exit.status; exit.cause == nil {
			return status
		}
	}
	printError(stderr, err)
	if set := settingsInEffect(cmd); set != "" {
		fmt.Fprintf(stderr, "Settings in effect: %s.\n", plaintext.Terminal(set))
	}
	if status == statusUsage {
		fmt.Fprintf(stderr, "Run \"%s --help\" for usage.\n", cmd.CommandPath())
	}
	if _, ok := cmd.Annotations[passesStatus]; ok && status <= statusUsage {
		return statusOwnFailure
	}
	return status
}

// printError keeps an error's lines and escapes all other control characters.
func printError(w io.Writer, err error) {
	prefix := "leadfoot: "
	for line := range strings.SplitSeq(strings.TrimSpace(err.Error()), "\n") {
		fmt.Fprintln(w, prefix+plaintext.Terminal(strings.ReplaceAll(line, "\t", "    ")))
		prefix = ""
	}
}
