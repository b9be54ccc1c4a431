// Package run makes one recording: it connects the observers, the governor and a
// real or simulated board to a command or a running process. Check [Options] with
// [Prepare], or pass them straight to [Run].
package run

import (
	"fmt"
	"io"
	"os"
	"time"

	"leadfoot/internal/runtimes"
	"leadfoot/recording"
	"leadfoot/sampler/metrics"
)

// Options describes one run. It needs Output, and either Command or PID.
type Options struct {
	// Command is the program to start and its arguments. Under sudo it runs as
	// the user who called sudo.
	Command []string
	// Env holds KEY=VALUE settings that are added to our own environment. The keys
	// java-gc, java-heap and java-options become options of a JVM instead.
	Env []string
	// Stdin, Stdout and Stderr are the command's streams. Nil is the null device.
	Stdin, Stdout, Stderr *os.File
	// WithGCTrace checks the event source against the runtime's gctrace lines. Like
	// the event source gctrace, it adds gctrace=1 to GODEBUG and makes standard error
	// a pipe. NoGCTrace makes either of them an error.
	WithGCTrace, NoGCTrace bool
	// NoFollow observes only the command itself, and not the programs that it starts.
	NoFollow bool

	// PID is a running process to observe for Duration, or if that is zero until
	// it exits or the run is cancelled. It is never signalled.
	PID      int
	Duration time.Duration
	// MorePIDs, and every Go process or JVM whose program has the name Match, are observed
	// in the same way.
	MorePIDs []int
	Match    string

	// Board is a profile's name, or "sim:" and a model's. Meter is a spec or
	// "none". Without both, a machine that is not a board simulates a Pi 4.
	Board, Meter string
	// Root is where sys, proc/device-tree and run/leadfoot are. Empty is "/".
	Root string
	// Events is auto, ebpf, watch, poll or gctrace. Empty is auto.
	Events string
	// Policy is a frequency policy, such as "cap:900MHz". Empty is stock.
	Policy string
	// Governor is the kernel's governor for the run, such as "performance". The board's
	// own is put back afterwards. Empty leaves it as it is.
	Governor string
	// Profile samples the program's stacks.
	Profile bool
	// Allocators samples the stacks from which the program allocates.
	Allocators bool
	// Metrics, if not nil, are put into the program.
	Metrics *metrics.Set
	// Idle is how long a real meter reads the resting board before and after the
	// command. Without it the collector's share is less certain.
	Idle time.Duration
	// MeterElsewhere keeps the time of Idle although Meter is "none", for a meter that another machine reads.
	MeterElsewhere bool
	// SyncPattern plays a pattern of CPU load before and after the command, by
	// which an import can align the log of a meter on another machine.
	SyncPattern bool
	// Seed drives a simulated sensor's faults and the random policy.
	Seed uint64

	// Output receives the recording.
	Output io.Writer

	// Signals carries signals that the caller caught. Each is passed to the
	// command, unless it went to the whole process group and so reached it
	// already. Any signal ends the observation of a PID.
	Signals <-chan os.Signal
	// Abandoned is closed when nobody waits for the recording any more. That cuts the last time of Idle short.
	Abandoned <-chan struct{}
	// Started, if not nil, is called when the program is about to run.
	Started func(pid int)
	// Progress, if not nil, is called several times a second while it runs.
	Progress func(Progress)
}

// Result says how a run's program ended.
type Result struct {
	// Started says whether the program ran. If it did, the recording holds what
	// was observed, whatever went wrong later.
	Started bool
	// Status is a command's exit status, or 128 plus the number of the signal
	// that ended it. It is zero for a PID.
	Status int
	// Signal names that signal, such as "SIGINT".
	Signal string
	// Duration is the real time that passed, also on a simulated board.
	Duration time.Duration
}

// Progress is a rough account of a run that is under way.
type Progress struct {
	Source  recording.Source
	Elapsed time.Duration
	Cycles  int64
	// Watts is the mean of the latest readings, or nil before there are any.
	Watts *float64
}

// GCSettings are the only environment variables that a recording holds.
var GCSettings = runtimes.Variables()

// StorageError explains a failure to write a recording. It returns nil for nil.
func StorageError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("writing the recording: %w; "+
		"what was written before is kept. Free some space, or choose another place with -o", err)
}
