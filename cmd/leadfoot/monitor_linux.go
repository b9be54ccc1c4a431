package main

import (
	"fmt"
	"math"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"leadfoot/cmd/leadfoot/internal/monitor"
	"leadfoot/harness"
	"leadfoot/internal/linux/wakeup"
	"leadfoot/internal/text/plaintext"
)

func monitorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "monitor (--pid N | --match NAME) [flags]",
		Short: "Follow a running service, and serve what its GC costs to Prometheus",
		Long: `Monitor follows a running service, also across its restarts, and serves the
joules of the board and of garbage collection at /metrics. With --policy it keeps
a frequency policy on, with or without a meter. With --keep it leaves recordings
for "leadfoot report DIR".

It runs until it gets Ctrl-C or SIGTERM, puts the board back, and exits with 0.`,
		Example: `  leadfoot monitor --match app
  sudo leadfoot monitor --match app --meter ina226:bus=1,shunt=0.01 --keep pieces
  sudo leadfoot monitor --pid 1234 --meter none --policy cap:70%`,
		Args:                  cobra.NoArgs,
		DisableFlagsInUseLine: true,
	}
	run := addBoardFlags(cmd)
	var o monitor.Options
	f := cmd.Flags()
	f.IntVar(&run.PID, "pid", 0, "follow the process `N`, and then each restart of it with the same arguments")
	f.StringVar(&run.Match, "match", "", "follow every Go program or JVM whose file has this `NAME`, and wait for one")
	f.StringVar(&run.Policy, "policy", "stock", "frequency policy `SPEC` to keep on, such as cap:70%")
	f.StringVar(&o.Listen, "listen", "127.0.0.1:9876", "`ADDRESS` of /metrics; 0.0.0.0:9876 lets other machines in")
	f.StringVar(&o.Keep, "keep", "", "keep recordings in the folder `DIR`")
	size := f.String("keep-size", "256MB", "most `SIZE` of the kept recordings; the oldest are deleted")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options, err := run.options(nil)
		if err != nil {
			return err
		}
		if run.overrides("pid", "match") {
			options.Match = ""
		} else if run.overrides("match", "pid") {
			options.PID = 0
		}
		if (options.PID == 0) == (options.Match == "") {
			return usageError(harness.ErrNoService)
		}
		if o.KeepBytes, err = parseKeepSize(*size); err != nil {
			return usageError(err)
		}
		follower, err := harness.NewFollower(options)
		if err != nil {
			return err
		}
		o.Print = func(message string) {
			fmt.Fprintln(cmd.ErrOrStderr(), "leadfoot:", plaintext.Terminal(strings.ReplaceAll(message, "\n", " ")))
		}
		wakeup.BatchLonger()
		quietRuntime()
		monitor.Shrink()
		signal.Ignore(syscall.SIGPIPE) // The reader of our messages may leave.
		ctx, release := signal.NotifyContext(cmd.Context(), unignored(endingSignals)...)
		defer release()
		return monitor.Run(ctx, follower, o)
	}
	return cmd
}

// parseKeepSize reads a size such as 256MB or 1.5GiB.
func parseKeepSize(text string) (int64, error) {
	units := map[string]float64{"kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30}
	lower := strings.ToLower(text)
	digits := strings.TrimRight(lower, "kmgib")
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	bytes := number * units[lower[len(digits):]]
	if err != nil || !(bytes >= monitor.LeastKeepBytes && bytes < math.MaxInt64/2) {
		return 0, fmt.Errorf("--keep-size %q is not a size of at least 100kB; write it as 256MB or 2GB", text)
	}
	return int64(bytes), nil
}
