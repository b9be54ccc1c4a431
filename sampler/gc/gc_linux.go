package gc

import (
	"errors"
	"slices"

	"leadfoot/internal/goruntime/gcevents"
	"leadfoot/internal/hotspot/pauses"
	"leadfoot/recording"
	"leadfoot/sampler"
)

// A Source observes the collections of one process. Its methods may be called
// from any goroutine.
type Source interface {
	sampler.Observer
	// Describe says what the program is and how it is observed.
	Describe() recording.Program
	// Edges returns what the governor needs to wait for collections. The source
	// must have been opened with Options.Edges.
	Edges() (*recording.EdgeFeed, error)
	// RuntimeStarted reports whether the runtime is set up, or true if it cannot tell.
	RuntimeStarted() bool
	// Look reads the program's state now. NeedsLastLook reports whether cycles
	// are lost unless that is done while the program exits.
	Look()
	NeedsLastLook() bool
	// Lost says why a process that is still there is no longer observed, or is nil.
	Lost() error
	// Line takes a line of the runtime's own log, and the time at which it arrived.
	Line(text string, at recording.Time)
}

// Auto takes the best event source that works.
const Auto = "auto"

// Options says how to observe. A runtime ignores what does not bear on it.
type Options struct {
	// Source is one of [Sources]. Empty is [Auto].
	Source string
	// GCTrace says that the program prints gctrace lines, which the caller passes to
	// [Source.Line]. Without it [Auto] does not take gctrace, and gives [ErrNoExactSource].
	GCTrace bool
	// Wrapped says that the program shares its standard error with a process that started it.
	Wrapped bool
	// FromStart counts the cycles that a running process has had so far as missed.
	FromStart bool
	// QuickStart keeps [Auto] from taking a source whose set-up would slow a command
	// that starts many short processes.
	QuickStart bool
	// Edges says that a governor will need edges, and Workers adds those of dedicated mark workers.
	Edges, Workers bool
	// SpareBreakpoints leaves two hardware breakpoints free, for sampling allocations.
	SpareBreakpoints bool
	// GoOnly names what the user asked for that needs a Go program, such as "--allocators".
	// Any other runtime is then refused, in those words.
	GoOnly []string
}

var (
	// ErrNoRuntime says that a process has no runtime that Leadfoot knows.
	ErrNoRuntime = gcevents.ErrNotGo
	// ErrNoExactSource says that only the runtime's own log could show the cycles.
	ErrNoExactSource = gcevents.ErrNoExactSource
	// ErrStarting says that a held process has a runtime that cannot be observed until it has set itself up.
	// The caller stops the process at each new thread, and calls [Open] again with it as held.
	ErrStarting = pauses.ErrStarting
)

// An UnfitError says that a process has a runtime that cannot be observed as asked. A command may start such a
// process for another purpose, as a build starts a code generator, so the caller may let it run unobserved.
type UnfitError struct {
	error
	// Inherent says that the process could be observed only with another collector.
	Inherent bool
}

// Sources lists [Auto] and the event sources of all runtimes.
func Sources() []string {
	names := []string{Auto}
	for _, r := range runtimes {
		for _, name := range r.sources {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// HasRuntime reports whether a process runs a program whose collector Leadfoot knows.
func HasRuntime(pid int) bool {
	return slices.ContainsFunc(runtimes, func(r runtime) bool { return r.runs(pid) })
}

// NeedsHold reports whether the program in a file loses cycles unless it is held at its start and its exit.
func NeedsHold(path string) bool {
	return slices.ContainsFunc(runtimes, func(r runtime) bool { return r.needsHold != nil && r.needsHold(path) })
}

// Open starts observing a process. Of one that is already running it reports the
// cycles that start from now on. The caller stops the source.
func Open(t sampler.Target, o Options, sink recording.Sink) (source Source, err error) {
	for _, r := range runtimes {
		if source, err = r.open(t, o, sink); err == nil {
			return source, nil
		} else if !errors.Is(err, ErrNoRuntime) {
			break
		}
	}
	return nil, err
}
