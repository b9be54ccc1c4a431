package gc

import (
	"errors"

	"leadfoot/internal/goruntime/gcevents"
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

// Options says how to observe.
type Options = gcevents.Options

var (
	// ErrNoRuntime says that a process has no runtime that Leadfoot knows.
	ErrNoRuntime = gcevents.ErrNotGo
	// ErrNoExactSource says that only the runtime's own log could show the cycles.
	ErrNoExactSource = gcevents.ErrNoExactSource
)

// runtimes has a function for each runtime that Leadfoot knows. It returns
// [ErrNoRuntime] for a process that is not its own.
var runtimes = []func(sampler.Target, Options, recording.Sink) (Source, error){
	func(t sampler.Target, o Options, sink recording.Sink) (Source, error) {
		return gcevents.Open(gcevents.Target(t), o, sink)
	},
}

// Open starts observing a process. Of one that is already running it reports the
// cycles that start from now on. The caller stops the source.
func Open(t sampler.Target, o Options, sink recording.Sink) (source Source, err error) {
	for _, open := range runtimes {
		if source, err = open(t, o, sink); err == nil {
			return source, nil
		} else if !errors.Is(err, ErrNoRuntime) {
			break
		}
	}
	return nil, err
}
