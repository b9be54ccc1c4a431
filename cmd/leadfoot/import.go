package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"leadfoot/harness"
	"leadfoot/internal/text/plaintext"
)

func importCommand() *cobra.Command {
	var o harness.ImportOptions
	cmd := &cobra.Command{
		Use:   "import --gctrace LOG [--power FILE] [--offset D | --align auto] [--volts V] -o FILE",
		Short: "Make a recording from a GC log and a meter's file",
		Long: `Import makes a recording from a saved GC log of Go or a JVM, a power meter's
file, or both, and prints what it understood. Either file may be gzipped, or "-"
for standard input. Columns and units are read from the power file; flags give
what it does not say. A column is named by its heading or its number from 1.`,
		Example: `  leadfoot import --gctrace gc.log -o run.lfr
  leadfoot import --java-log gc.log -o run.lfr
  leadfoot import --gctrace gc.log --power ppk2.csv --volts 5 --align auto -o run.lfr
  leadfoot import --recording timing.lfr --power daq.lvm --sensor acs714 --volts 5.1 -o run.lfr`,
		Args:                  cobra.NoArgs,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.Validate(); err != nil {
				return usageError(err)
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			context.AfterFunc(ctx, stop) // A second signal ends a read that hangs.
			o.Stdin = cmd.InOrStdin()
			imported, err := harness.Import(ctx, o)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%vRecorded. For the figures: %s\n", imported,
				plaintext.Command([]string{"leadfoot", "report", o.Output}))
			return nil
		},
	}
	f, t := cmd.Flags(), &o.Table
	f.SortFlags = false
	f.StringVarP(&o.Output, "output", "o", "", "the recording `FILE` to make")
	f.BoolVar(&o.Force, "force", false, "replace the output if it exists")
	f.StringVar(&o.GCTrace, "gctrace", "", "`LOG` with gctrace lines")
	f.StringVar(&o.JavaLog, "java-log", "", "a JVM's `LOG` from -Xlog:gc*, in place of --gctrace")
	f.IntVar(&o.Process, "process", 0, "import process `N` of a log with several (default: the one with most cycles)")
	f.Func("duration", "the program ran for `D`, such as 90s (default: until its last stamped line or cycle)",
		func(s string) (err error) {
			o.Duration, err = parseSeconds(s)
			return err
		})
	f.StringVar(&o.Recording, "recording", "",
		"add the power file to this `FILE` from \"run --meter none\", in place of a log")
	f.StringVar(&o.Power, "power", "", "the meter's `FILE`: a table such as CSV, name=value lines or JSON")
	f.StringVar(&o.Rail, "rail", "", "`NAME` of what the meter fed, such as \"board input\"")
	f.Func("offset", "the program started `D` after the power file's first sample, such as 2.5s or -300ms",
		func(s string) error {
			d, err := parseSeconds(s)
			o.Offset = &d
			return err
		})
	f.StringVar(&o.Align, "align", "",
		"`HOW` to find the offset: auto, from the power itself, or clock, from time stamps")
	f.Func("volts", "the supply's voltage `V`, for a file of currents",
		measureFlag(&t.Volts, map[string]float64{"": 1, "v": 1, "volts": 1, "mv": 1e-3},
			"a voltage above zero, such as 5, 5.1V or 3300mV"))
	f.Func("rate", "rows come evenly at `HZ`, whatever times the file has",
		measureFlag(&t.RateHz, map[string]float64{"": 1, "hz": 1, "sps": 1, "k": 1e3, "khz": 1e3, "ksps": 1e3},
			"a rate above zero, such as 500, 500Hz or 10kHz"))
	f.StringVar(&t.SensorCurve, "sensor", "",
		"`CURVE` of a current sensor: a part such as acs714, or gain=AMPS_PER_UNIT,offset=AMPS")
	for _, c := range []struct {
		flag, holds, units string
		column             *harness.Column
	}{
		{"time", "times", "s, ms, us or ns", &t.Time},
		{"power", "power", "W, mW or uW", &t.Power},
		{"current", "current", "A, mA or uA", &t.Current},
		{"voltage", "the supply's voltage", "V or mV", &t.Voltage},
		{"energy", "energy", "J, mJ, uJ, Wh, mWh or kWh", &t.Energy},
		{"sensor", "the sensor's output", "V or mV", &t.Sensor},
	} {
		f.StringVar(&c.column.Name, c.flag+"-column", "", "the `COLUMN` that holds "+c.holds)
		f.StringVar(&c.column.Unit, c.flag+"-unit", "", "its `UNIT`: "+c.units)
	}
	f.StringVar(&t.EnergyKind, "energy", "", "`KIND` of the energy column: counter, or row for each row's own")
	f.StringVar(&t.Hold, "hold", "", "`WHEN` a row's value holds: before its time, or after it, as in a log of changes")
	f.StringArrayVar(&t.Channels, "channel", nil,
		"read the rows that hold this `NAME`, or COLUMN=NAME; turn=2/3 reads the second of every three,\n"+
			"and all reads every row as one series (repeatable)")
	f.StringVar(&t.Lines, "lines", "", "read this `RANGE` of the power file's lines, such as 200-900 or 200-")
	f.StringVar(&t.Decimal, "decimal", "", "the decimal `MARK`, point or comma, for numbers such as 1,234")
	return cmd
}
