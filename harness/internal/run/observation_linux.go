package run

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler"
	"leadfoot/sampler/gc"
	"leadfoot/sampler/stacks"
)

// An observation is the observers of one process, and the sink of its cycles.
type observation struct {
	run     *session
	process proc.Process
	path    string
	// wrapped is set if the command is another process.
	wrapped bool
	// fromStart is set if the process started during the run, so all its cycles count.
	fromStart bool

	// cycles is nil for a program without a runtime that we know.
	cycles gc.Source
	others []sampler.Observer
	// metrics is nil unless some were asked for.
	metrics sampler.Observer

	// left is set once the process has been seen to end, and replaced if the
	// program that it then ran is observed too.
	left, replaced atomic.Bool
	// untraced and stopping belong to the goroutine that ticks.
	untraced, stopping bool
	// stop ends the observers. Every gctrace line must have been delivered.
	stop func() error
}

func (r *session) newObservation(pid int) *observation {
	o := &observation{run: r, process: proc.Process(pid), path: proc.Process(pid).Program()}
	o.stop = sync.OnceValue(o.stopObservers)
	return o
}

// observe starts observing a process's cycles. The first such process also gets the
// profile and the metrics. After an error nothing of it is left.
func (r *session) observe(o *observation, held bool) error {
	if old := r.observationOf(int(o.process)); old != nil {
		old.replaced.Store(true)
		_ = old.stop() // Its watchpoints must go first. The run's end reports the error.
	}
	isFirst, governs := r.first.Load() == nil, r.governed == nil || r.governed.ended()
	target := sampler.Target{PID: int(o.process), Held: held}
	err := o.observeCycles(target, isFirst, governs && r.board.wantsEdges())
	noCyclesYet := errors.Is(err, gc.ErrNoRuntime) || errors.Is(err, gc.ErrStarting)
	if noCyclesYet && !r.result.Started && r.PID == 0 {
		// A policy that needs no cycles starts with the command.
		if err := r.board.startGovernor(o); err != nil {
			return err
		}
	}
	if err == nil && governs {
		r.governed, err = o, r.board.startGovernor(o)
	}
	if err == nil && isFirst {
		err = o.observeCode(target)
	}
	if err != nil {
		if stopErr := o.stop(); stopErr != nil {
			err = errors.Join(err, stopErr)
		}
		o.cycles = nil
		return err
	}
	if !governs {
		r.ungoverned++
	}
	r.add(o)
	return nil
}

func (o *observation) observeCycles(t sampler.Target, isFirst, edges bool) (err error) {
	r := o.run
	options := gc.Options{
		Source: r.Events, GCTrace: r.usesGCTrace(), Wrapped: o.wrapped, FromStart: o.fromStart,
		Edges: edges, Workers: edges && r.Spec.NeedsWorkers(), QuickStart: !isFirst && o.fromStart && !edges,
		SpareBreakpoints: isFirst && r.Allocators,
	}
	if isFirst {
		options.GoOnly = r.goOnly()
	}
	o.cycles, err = gc.Open(t, options, o)
	if errors.Is(err, gc.ErrNoExactSource) && isFirst && o.fromStart {
		return onlyGCTrace(o.path, err)
	} else if err != nil || !isFirst {
		return err
	}
	about := o.cycles.Describe()
	if err = r.checkPolicy(about.Events); err != nil && about.EventsNote != "" {
		return fmt.Errorf("%w\n%s", err, about.EventsNote)
	}
	return err
}

// goOnly names what was asked for that needs a Go program.
func (p *Setup) goOnly() (names []string) {
	for name, asked := range map[string]bool{
		"--allocators": p.Allocators, "--profile": p.Profile, "metrics (--metric, --metrics)": p.Metrics != nil,
		"--with-gctrace": p.WithGCTrace,
		// Such a policy needs more than the start and the end of a cycle.
		"the policy " + p.Spec.String(): p.Spec.NeedsEdges() && p.checkPolicy("poll") != nil,
	} {
		if asked {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// onlyGCTrace is the error for a Go program that can be observed only by
// changing it.
func onlyGCTrace(path string, cause error) error {
	return fmt.Errorf("%s was not started: %w.\n"+
		"--events gctrace measures it, to about 1 ms. That adds gctrace=1 to the GODEBUG of the program and its "+
		"children, and passes its standard error through a pipe", path, cause)
}

// observeCode starts the observers that look at the program's functions.
func (o *observation) observeCode(t sampler.Target) error {
	r := o.run
	if r.Metrics != nil {
		inserted, err := r.Metrics.Start(t, r.board)
		if err != nil {
			return err
		}
		o.metrics = inserted
	}
	if r.Profile {
		profile, err := stacks.Start(t, r.board)
		if err != nil {
			return err
		}
		o.others = append(o.others, profile)
	}
	if r.Allocators {
		allocations, err := stacks.StartAllocations(t, r.board)
		if err != nil {
			return err
		}
		o.others = append(o.others, allocations)
	}
	return nil
}

// Write names the process in an event from its source of cycles, and passes it on.
func (o *observation) Write(event recording.Event) {
	pid := int(o.process)
	switch e := event.(type) {
	case recording.Cycle:
		// A running process may collect while the other observers are being set up.
		if !o.fromStart && int64(e.Start()) < o.run.countFrom.Load() {
			return
		}
		e.PID = pid
		if use := o.run.cpu.Load(); use != nil {
			use.Collected(e)
		}
		event = e
	case recording.Sweep:
		e.PID = pid
		event = e
	case recording.Concurrent:
		e.PID = pid
		event = e
	case recording.Missed:
		e.PID = pid
		event = e
	case recording.Settings:
		e.PID = pid
		event = e
	case recording.Warning:
		if warning.ProgramReplaced.Is(e) && o.replaced.Load() {
			return
		}
	}
	o.run.board.Write(event)
}

// givesEdges reports whether cycles are seen as they happen.
func (o *observation) givesEdges() bool {
	return o.cycles != nil && o.cycles.Describe().Events != "gctrace"
}

func (o *observation) ended() bool { return o.left.Load() || o.replaced.Load() || !o.process.Running() }

func (o *observation) describe(start recording.Time) recording.Program {
	p := recording.Program{PID: int(o.process), Events: "none"}
	if o.cycles != nil {
		p = o.cycles.Describe()
	}
	p.Start, p.Path, p.Attached = start, o.path, o.run.PID != 0
	return p
}

// settled returns the instant before which every event has been written.
func (o *observation) settled() recording.Time {
	settled := min(mono.Now(), o.cycles.Settled())
	for _, other := range o.others {
		settled = min(settled, other.Settled())
	}
	return settled
}

func (o *observation) stopObservers() (err error) {
	if o.metrics != nil {
		// Timers that are on run until this, and removing probes takes a while.
		removed := make(chan error)
		go func() { removed <- o.metrics.Stop() }()
		defer func() { err = errors.Join(err, <-removed) }()
	}
	if o.cycles != nil {
		err = o.cycles.Stop()
	}
	for _, other := range slices.Backward(o.others) {
		err = errors.Join(err, other.Stop())
	}
	return err
}
