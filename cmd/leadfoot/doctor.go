package main

import (
	"github.com/spf13/cobra"

	"leadfoot/harness"
)

func doctorCommand() *cobra.Command {
	var o harness.DoctorOptions
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the board, permissions and meter, and say how to fix them",
		Long: `Doctor checks the board, cpufreq, the sources of GC events, permissions and the
board's known problems, and gives the fix for each problem.

As root on a board, it steps the clock for about a second, to measure how long a
change takes and whether the voltage falls. It then puts every setting back.
While a run is under way on a board, it leaves the clock and the meter alone.

It reads the meter that a run would use for about four seconds, loading the CPU
in pulses, to measure its rate, noise and lag. Stop other work first.

The exit status is 1 if a check is marked FAIL. Warnings leave it at 0.`,
		Example: `  leadfoot doctor
  leadfoot doctor --meter ina226:bus=1,shunt=0.01
  leadfoot doctor --on pi.local`,
		Args: cobra.NoArgs,
	}
	board := addRemoteFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		on, err := board.machine(cmd)
		if err != nil {
			return err
		}
		if isTyped(cmd, "local-meter") && !isTyped(cmd, "meter") {
			o.Meter = ""
		}
		return on.Doctor(cmd.Context(), cmd.OutOrStdout(), o)
	}
	cmd.Flags().StringVar(&o.Meter, "meter", "", "try out the meter `SPEC`")
	cmd.Flags().StringVar(&o.Board, "board", "", "use the profile `NAME` in place of the detected one")
	cmd.Flags().StringVar(&o.Root, "root", "", "look for sys, proc, dev and boot under `DIR`")
	addSelfTest(cmd, &o)
	return cmd
}
