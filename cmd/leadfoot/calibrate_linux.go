package main

import (
	"time"

	"github.com/spf13/cobra"

	"leadfoot/harness"
)

func calibrateCommand() *cobra.Command {
	o := harness.CalibrateOptions{Accuracy: 0.01}
	cmd := &cobra.Command{
		Use:   "calibrate [--meter SPEC] [CURRENT | CURRENT=FILE | FILE]...",
		Short: "Fit a current sensor to known currents",
		Long: `Calibrate fits a sensor's gain and offset to known currents, shows the residuals,
and stores the result with the sensor's noise. Later runs with that meter use it.

Without arguments it guides you through bypassing the sensor, and asks for each
current. A CURRENT, such as 500mA, is measured live. With =FILE, or for a FILE
whose name holds the current, it is read from a table of raw readings: a chip's
counts, or the numbers that a serial meter prints.`,
		Example: `  leadfoot calibrate --meter ads1115:sensor=acs714,volts=5.1
  leadfoot calibrate --meter ads1115:sensor=acs714,volts=5.1 0 500mA 1.2A
  leadfoot calibrate --file bench.json --column 2 0=zero.csv 400mA.csv 800mA.csv
  leadfoot calibrate --file bench.json --column 2 --check 600mA.csv`,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.Points, o.Answers = args, cmd.InOrStdin()
			if err := o.Validate(); err != nil {
				return usageError(err)
			}
			return harness.Calibrate(cmd.Context(), cmd.OutOrStdout(), o)
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&o.Meter, "meter", "", "the meter's `SPEC`, as for run")
	f.DurationVar(&o.Duration, "duration", 4*time.Second, "measure each current for `D`")
	f.Var((*percentFlag)(&o.Accuracy), "accuracy", "the known currents are good to `PERCENT`")
	f.StringVar(&o.Column, "column", "", "the files' `COLUMN` of readings, by heading or number from 1")
	f.StringVar(&o.Decimal, "decimal", "", "the files' decimal `MARK`: point or comma")
	f.StringVar(&o.File, "file", "", "keep the calibration in `FILE`, not in the settings folder")
	f.BoolVar(&o.Check, "check", false, "test the stored calibration, and store nothing")
	f.BoolVar(&o.Force, "force", false, "replace the stored calibration")
	f.StringVar(&o.Root, "root", "", "look up sys under `DIR`")
	return cmd
}
