package main

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"leadfoot/harness"
)

// addSelfTest gives the doctor command its flag --self-test. machine is what its other flags set.
func addSelfTest(cmd *cobra.Command, machine *harness.DoctorOptions) {
	var wanted bool
	var o harness.SelfTestOptions
	flags := cmd.Flags()
	flags.BoolVar(&wanted, "self-test", false, "measure a known load, and check every layer against it")
	flags.StringVar(&o.SecondMeter, "second-meter", "", "in the self-test, compare the meter with the meter `SPEC`")
	flags.StringVar(&o.File, "self-test-file", harness.SelfTestFile, "write the self-test's result to `FILE`")
	cmd.Long += `

With --self-test it measures a program of its own in place of those checks. For
about ten seconds that loads every core, forces collections and caps the clock.
It then puts the board back, and writes a small file to attach to a report.`
	cmd.Example += "\n  sudo leadfoot doctor --self-test --meter ina226:shunt=0.01"

	examine := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !wanted {
			for _, name := range []string{"second-meter", "self-test-file"} {
				if f := flags.Lookup(name); f.Changed && !fromSettings(f) {
					return usageError(errors.New("--" + name + " goes with --self-test"))
				}
			}
			return examine(cmd, args)
		}
		if flags.Lookup("on").Value.String() != "" {
			return usageError(errors.New("--self-test cannot be used with --on; run it on the board itself"))
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		o.Root, o.Board, o.Meter = machine.Root, machine.Board, machine.Meter
		return harness.SelfTest(ctx, cmd.OutOrStdout(), o)
	}
}
