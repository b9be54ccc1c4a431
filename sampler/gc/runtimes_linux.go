package gc

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"leadfoot/internal/goruntime"
	"leadfoot/internal/goruntime/gcevents"
	"leadfoot/internal/goruntime/gobin"
	"leadfoot/internal/hotspot"
	"leadfoot/internal/hotspot/pauses"
	"leadfoot/internal/linux/proc"
	"leadfoot/recording"
	"leadfoot/sampler"
)

// A runtime is what observes the collector of one language.
type runtime struct {
	// sources names its event sources, best first.
	sources []string
	// runs reports whether a process is one of its own.
	runs func(pid int) bool
	// needsHold, if not nil, reports whether a file is a program of its own that loses cycles if it cannot be held.
	needsHold func(path string) bool
	// open returns [ErrNoRuntime] for a process that is not its own.
	open func(sampler.Target, Options, recording.Sink) (Source, error)
}

var runtimes = []runtime{
	{
		sources:   []string{"ebpf", "watch", "poll", "gctrace"},
		runs:      func(pid int) bool { return gobin.IsGo(proc.Process(pid).Exe()) },
		needsHold: gobin.IsGo, open: openGo,
	},
	{sources: pauses.Sources, runs: pauses.IsJVM, open: openHotSpot},
}

// Apply turns the settings in an environment that no runtime reads from there into what it does read.
// path is the file that the command names. Without such settings it changes nothing.
func Apply(path string, command, env []string) (newCommand, newEnv []string, err error) {
	return hotspot.Apply(command, env, func() bool { return pauses.IsLauncher(path) })
}

// CheckSettings refuses KEY=VALUE entries that the runtime of the program in a file would ignore.
func CheckSettings(path string, settings []string) error {
	for _, entry := range settings {
		if key, _, _ := strings.Cut(entry, "="); slices.Contains(goruntime.Variables, key) && pauses.IsLauncher(path) {
			return fmt.Errorf("%s is a setting of a Go program, and %s is a JVM, whose settings are %s. "+
				`If it starts Go programs, put "env" before the command`, key, path, strings.Join(hotspot.Keys, ", "))
		}
	}
	return nil
}

func openGo(t sampler.Target, o Options, sink recording.Sink) (Source, error) {
	return gcevents.Open(gcevents.Target(t), gcevents.Options{
		Source: o.Source, GCTrace: o.GCTrace, Wrapped: o.Wrapped, FromStart: o.FromStart, QuickStart: o.QuickStart,
		Edges: o.Edges, Workers: o.Workers, SpareBreakpoints: o.SpareBreakpoints,
	}, sink)
}

func openHotSpot(t sampler.Target, o Options, sink recording.Sink) (Source, error) {
	if !pauses.IsJVM(t.PID) {
		return nil, fmt.Errorf("process %d runs %s: %w", t.PID, proc.Process(t.PID).Program(), ErrNoRuntime)
	}
	goOnly := slices.Clone(o.GoOnly)
	if o.Source != "" && o.Source != Auto && !slices.Contains(pauses.Sources, o.Source) {
		goOnly = append(goOnly, "--events "+o.Source)
	}
	if len(goOnly) > 0 {
		return nil, UnfitError{error: fmt.Errorf("%s is a JVM, and only a Go program can be measured with %s; "+
			"leave that out", proc.Process(t.PID).Program(), strings.Join(goOnly, " or "))}
	}
	if !t.Held {
		pauses.Await(t.PID)
	}
	source, err := pauses.Open(t.PID, pauses.Options{Source: o.Source, FromStart: o.FromStart, Edges: o.Edges}, sink)
	switch {
	case err == nil:
		return source, nil
	case !errors.Is(err, pauses.ErrStarting):
		return nil, UnfitError{err, errors.Is(err, pauses.ErrOtherCollector)}
	case !t.Held:
		return nil, fmt.Errorf("process %d has not started a HotSpot JVM: %w", t.PID, ErrNoRuntime)
	}
	return nil, err
}
