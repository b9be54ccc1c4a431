package main

import (
	"time"

	"github.com/spf13/pflag"

	"leadfoot/harness"
)

// addLiveFlags declares the flags with which an experiment measures a running process.
func addLiveFlags(f *pflag.FlagSet, run *runFlags, e *harness.Experiment) {
	f.IntVar(&run.PID, "pid", 0, "switch between the arms in the running process `N`, in place of starting a command")
	f.DurationVar(&e.Block, "block", 10*time.Second,
		"how long to measure each arm in --pid; with --load, a block lasts as long as the load")
	f.BoolVar(&e.WriteRuntime, "write-runtime", false,
		"set GOGC and GOMEMLIMIT by writing to the memory of --pid, and put them back")
	f.StringVar(&e.Switch, "switch", "",
		"shell `COMMAND` that gives --pid the settings in its variables, such as $GOGC")
}
