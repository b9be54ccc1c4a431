package run

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
	"leadfoot/recording"
	"leadfoot/sampler"
	"leadfoot/sampler/cpu"
	"leadfoot/sampler/gc"
	"leadfoot/sampler/metrics"
	"leadfoot/sampler/stacks"
)

// An observation is the observers of one process.
type observation struct {
	process proc.Process
	path    string
	// wrapped is set if the command is another process, which shares its stderr.
	wrapped bool

	// cycles is nil for a program without a runtime that we know.
	cycles gc.Source
	cpu    atomic.Pointer[cpu.Observer]
	others []sampler.Observer
	// metrics is nil unless some were asked for.
	metrics *metrics.Observer

	// since leaves out the cycles of a running process that began while the
	// other observers were being set up.
	since atomic.Int64
}

// observeCycles opens the source of a program's cycles. After gc.ErrNoRuntime
// the program's use of the CPU can still be observed.
func (r *session) observeCycles(o *observation, held bool) (err error) {
	sink := recording.SinkFunc(func(e recording.Event) {
		if c, ok := e.(recording.Cycle); ok && int64(c.Start()) < o.since.Load() {
			return
		} else if ok && o.cpu.Load() != nil {
			o.cpu.Load().Collected(c)
		}
		r.board.Write(e)
	})
	o.cycles, err = gc.Open(sampler.Target{PID: int(o.process), Held: held}, gc.Options{
		Source: r.Events, GCTrace: r.usesGCTrace(), Wrapped: o.wrapped,
		Edges: r.wantsEdges(), Workers: r.wantsEdges() && r.Spec.NeedsWorkers(),
	}, sink)
	if errors.Is(err, gc.ErrNoExactSource) && r.PID == 0 {
		return onlyGCTrace(o.path, err)
	} else if err != nil {
		return err
	}
	about := o.cycles.Describe()
	if err = r.checkPolicy(about.Events); err != nil && about.EventsNote != "" {
		return fmt.Errorf("%w\n%s", err, about.EventsNote)
	}
	return err
}

// onlyGCTrace is the error for a Go program that can be observed only by
// changing it.
func onlyGCTrace(path string, cause error) error {
	return fmt.Errorf("%s was not started: %w.\n"+
		"--events gctrace measures it, to about 1 ms. That adds gctrace=1 to the GODEBUG of the program and its "+
		"children, and passes its standard error through a pipe", path, cause)
}

// observeUse starts the governor and the observers of the CPU.
func (r *session) observeUse(o *observation, held bool) error {
	target := sampler.Target{PID: int(o.process), Held: held}
	if err := r.board.startGovernor(o); err != nil {
		return err
	}
	if r.Metrics != nil && o.cycles != nil {
		inserted, err := r.Metrics.Start(target, r.board)
		if err != nil {
			return err
		}
		o.metrics = inserted
	}
	if r.Profile && o.cycles != nil {
		profile, err := stacks.Start(target, r.board)
		if err != nil {
			return err
		}
		o.others = append(o.others, profile)
	}
	use, err := cpu.Start(target, r.board)
	if err != nil {
		return err
	}
	o.cpu.Store(use)
	o.others = append(o.others, use)
	return nil
}

// givesEdges reports whether cycles are seen as they happen.
func (o *observation) givesEdges() bool {
	return o.cycles != nil && o.cycles.Describe().Events != "gctrace"
}

func (o *observation) describe(start recording.Time) recording.Program {
	p := recording.Program{PID: int(o.process), Events: "none"}
	if o.cycles != nil {
		p = o.cycles.Describe()
	}
	p.Start, p.Path = start, o.path
	return p
}

// settle returns the instant before which every event has been written.
func (o *observation) settle() recording.Time {
	settled := mono.Now()
	if o.cycles != nil {
		settled = min(settled, o.cycles.Settled())
	}
	for _, other := range o.others {
		settled = min(settled, other.Settled())
	}
	return settled
}

// stop ends the observers. Every gctrace line must have been delivered.
func (o *observation) stop() (err error) {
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
