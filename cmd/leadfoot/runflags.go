package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"leadfoot/harness"
	"leadfoot/internal/caller"
	"leadfoot/sampler/metrics"
)

// runFlags are the flags of every command that runs a program.
type runFlags struct {
	harness.Options
	asRoot  bool
	request metrics.Request
	budget  string
	flags   *pflag.FlagSet
	// on is nil for a command that works on this machine only.
	on *remoteFlags
}

// addRunFlags declares all of them but --policy and --output, whose meaning
// differs from command to command.
func addRunFlags(cmd *cobra.Command) *runFlags {
	r := addLocalRunFlags(cmd)
	r.on = addRemoteFlags(cmd)
	return r
}

// addBoardFlags declares the flags that choose the board, the meter and the source of events.
func addBoardFlags(cmd *cobra.Command) *runFlags {
	f := cmd.Flags()
	r := runFlags{flags: f}
	f.StringVar(&r.Meter, "meter", "", "power meter `SPEC`, such as ina226:bus=1,shunt=0.01, or none")
	f.StringVar(&r.Board, "board", "",
		"board `NAME`, or sim:NAME or sim:FILE to simulate one (default: detected, or sim:pi4 on a PC)")
	f.StringVar(&r.Governor, "governor", "",
		"`NAME` of the kernel's governor while measuring, such as ondemand (default: the board's own)")
	f.StringVar(&r.Events, "events", "auto", "`SOURCE` of GC events: auto, ebpf, watch, poll or gctrace")
	f.StringVar(&r.Root, "root", "", "`DIR` in which sys, proc/device-tree and run/leadfoot are looked up")
	completeWith(cmd, "events", "auto", "ebpf", "watch", "poll", "gctrace")
	completeWith(cmd, "governor", "performance", "powersave", "ondemand", "conservative", "schedutil")
	return &r
}

// addLocalRunFlags is like [addRunFlags] for a command that has no --on.
func addLocalRunFlags(cmd *cobra.Command) *runFlags {
	f := cmd.Flags()
	r := addBoardFlags(cmd)
	f.SetInterspersed(false) // What follows the program's name is the program's.
	f.BoolVar(&r.Profile, "profile", false, "sample the program's stacks, to see where the joules went")
	f.StringArrayVar(&r.request.Files, "metrics", nil, "measure the metrics of an MDL `FILE` (repeatable)")
	f.StringSliceVar(&r.request.Names, "metric", nil, "measure the metric `NAME`, of a file or built in: "+
		"assist_time, allocations, allocated_bytes, calls, wall_time, cpu_time, energy")
	f.StringArrayVar(&r.request.Foci, "focus", nil,
		"narrow the metrics to a `FOCUS` such as package=P,function=F,phase=mark (repeatable)")
	f.StringVar(&r.budget, "metric-budget", "25%",
		"`SHARE` of one core that a metric may cost before it is taken out, or off")
	f.BoolVar(&r.WithGCTrace, "with-gctrace", false,
		"check the cycles against gctrace, which changes the program's GODEBUG and makes its standard error a pipe")
	f.BoolVar(&r.NoGCTrace, "no-gctrace", false, "the opposite of --with-gctrace, and the default")
	f.BoolVar(&r.NoFollow, "no-follow", false,
		"observe only the command itself, and not the programs that it starts")
	f.BoolVar(&r.asRoot, "as-root", false, "under sudo, run the program as root and leave the files root's")
	f.DurationVar(&r.Idle, "idle", 500*time.Millisecond,
		"how long a real meter reads the idle board before and after, or for one reading if that is longer")
	f.Uint64Var(&r.Seed, "seed", 0, "seed `N` for all that is random (default: a new one, which is recorded)")
	return r
}

// options returns the flags as options for the given command line.
func (r *runFlags) options(command []string) (o harness.Options, err error) {
	o = r.Options
	o.Command = command
	if strings.HasPrefix(o.Board, "sim:") && o.Meter != "" {
		if r.overrides("board", "meter") {
			o.Meter = ""
		} else if r.overrides("meter", "board") {
			o.Board = ""
		}
	}
	// The commands of a suite come later.
	attaches := r.PID != 0 || len(command) == 0 && r.flags.Lookup("program") == nil
	if r.overrides("no-gctrace", "with-gctrace") || attaches && fromSettings(r.flags.Lookup("with-gctrace")) {
		o.WithGCTrace = o.WithGCTrace && !o.NoGCTrace && !attaches
	} else if r.overrides("with-gctrace", "no-gctrace") || r.overrides("events", "no-gctrace") {
		o.NoGCTrace = false
	}
	if o.Metrics, err = r.loadMetrics(); err != nil {
		return o, err
	}
	if o.Seed == 0 {
		o.Seed = uint64(1 + rand.Int32N(1<<31-1)) // Short enough to type, and exact in JSON.
	}
	if r.on != nil && r.on.Destination != "" {
		if r.overrides("local-meter", "meter") {
			o.Meter = ""
		}
		if r.overrides("local-meter", "board") && strings.HasPrefix(o.Board, "sim:") {
			o.Board = ""
		}
		r.on.AsRoot = r.asRoot
	} else if r.asRoot {
		return o, caller.KeepRoot()
	}
	return o, nil
}

// setUp gives an experiment its command, and what the flags say of each run and of the machine that makes it.
func (r *runFlags) setUp(cmd *cobra.Command, e *harness.Experiment, command []string) (err error) {
	if e.Run, err = r.options(command); err != nil {
		return err
	}
	e.Run.Seed = r.Seed // Without one, a resumed experiment keeps its own.
	e.Run.Stdin, _ = cmd.InOrStdin().(*os.File)
	link, err := r.on.connect(cmd)
	if link != nil {
		e.On = link
	}
	return err
}

// overrides settles two flags that exclude each other: one on the command line
// beats one from a file of settings.
func (r *runFlags) overrides(typed, stored string) bool {
	flag := r.flags.Lookup(typed)
	return flag != nil && flag.Changed && !fromSettings(flag) && fromSettings(r.flags.Lookup(stored))
}

// loadMetrics returns nil if no flag asks for any.
func (r *runFlags) loadMetrics() (*metrics.Set, error) {
	request := r.request
	if len(request.Files)+len(request.Names)+len(request.Foci) == 0 {
		return nil, nil
	}
	if r.budget != "off" {
		digits, ok := strings.CutSuffix(r.budget, "%")
		percent, err := strconv.ParseFloat(digits, 64)
		if !ok || err != nil || !(percent > 0) {
			return nil, usageError(fmt.Errorf("--metric-budget %s is not a share of a core; "+
				"write it as 25%%, or as off", r.budget))
		}
		request.Budget = percent / 100
	}
	return metrics.Load(request)
}

// catchSignals keeps the signals that would end us for the program, until the
// returned function is called. One that we were told to ignore, as by nohup,
// stays ignored for the program too.
func catchSignals() (caught <-chan os.Signal, release func()) {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, unignored(endingSignals)...)
	// A closed standard error then gives an error, and the recording is finished.
	brokenPipe := make(chan os.Signal, 1)
	signal.Notify(brokenPipe, syscall.SIGPIPE)
	return signals, func() { signal.Stop(signals) }
}

func unignored(signals []os.Signal) []os.Signal {
	return slices.DeleteFunc(slices.Clone(signals), signal.Ignored)
}
