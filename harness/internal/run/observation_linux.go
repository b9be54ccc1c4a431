package run

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"leadfoot/internal/goruntime/join"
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

	// cycles is nil for a program that is not Go, and joiner without gctrace.
	cycles *gc.Source
	joiner join.Joiner
	cpu    atomic.Pointer[cpu.Observer]
	others []sampler.Observer
	// metrics is nil unless some were asked for.
	metrics *metrics.Observer

	// since leaves out the cycles of a running process that began while the
	// other observers were being set up.
	since atomic.Int64
}

// observeCycles opens the source of a Go program's cycles. It returns
// gc.ErrNotGo for another program, which can still have its use observed.
func (r *session) observeCycles(o *observation, held bool) (err error) {
	sink := recording.Sink(recording.SinkFunc(func(e recording.Event) {
		if c, ok := e.(recording.Cycle); ok && int64(c.SweepTermination) < o.since.Load() {
			return
		} else if ok && o.cpu.Load() != nil {
			o.cpu.Load().Collected(c)
		}
		r.stage.Write(e)
	}))
	traced := r.usesGCTrace()
	stamps := join.NewStamps(o, sink)
	sourceSink := sink
	if traced {
		sourceSink = stamps
	}
	options := gc.Options{Exact: !traced, Source: r.Events, Edges: r.wantsEdges(), Workers: r.wantsEdges() && r.Spec.NeedsWorkers()}
	source, err := gc.Open(sampler.Target{PID: int(o.process), Held: held}, options, sourceSink)
	if errors.Is(err, gc.ErrNoExactSource) && r.PID == 0 {
		return onlyGCTrace(o.path, err)
	} else if err != nil {
		return err
	}
	o.cycles = source
	if traced && o.givesEdges() {
		o.joiner = stamps
	} else if traced {
		o.joiner = join.NewLines(o, mono.Now(), sink)
	}
	if err := r.checkPolicy(source.Name()); err != nil {
		return errors.Join(err, noteError(source.Note()))
	}
	return nil
}

// onlyGCTrace is the error for a Go program that can be observed only by
// changing it.
func onlyGCTrace(path string, cause error) error {
	return fmt.Errorf("%s was not started: %w.\n"+
		"--events gctrace measures it, to about 1 ms. That adds gctrace=1 to the GODEBUG of the program and its "+
		"children, and passes its standard error through a pipe", path, cause)
}

func noteError(note string) error {
	if note == "" {
		return nil
	}
	return errors.New(note)
}

// observeUse starts the governor and the observers of the CPU.
func (r *session) observeUse(o *observation, held bool) error {
	target := sampler.Target{PID: int(o.process), Held: held}
	if err := r.stage.govern(o); err != nil {
		return err
	}
	if r.Metrics != nil && o.cycles != nil {
		inserted, err := r.Metrics.Start(target, r.stage)
		if err != nil {
			return err
		}
		o.metrics = inserted
	}
	if r.Profile && o.cycles != nil {
		profile, err := stacks.Start(target, stacks.Options{}, r.stage)
		if err != nil {
			return err
		}
		o.others = append(o.others, profile)
	}
	use, err := cpu.Start(target, cpu.Options{}, r.stage)
	if err != nil {
		return err
	}
	o.cpu.Store(use)
	o.others = append(o.others, use)
	return nil
}

// givesEdges reports whether cycles are seen as they happen.
func (o *observation) givesEdges() bool { return o.cycles != nil && o.cycles.Name() != "gctrace" }

func (o *observation) describe(start recording.Time) recording.Program {
	p := recording.Program{Start: start, PID: int(o.process), Path: o.path, Events: "none"}
	if o.cycles != nil {
		p.GoVersion, p.Arch, p.Digest = o.cycles.GoVersion(), o.cycles.Arch(), o.cycles.Digest()
		p.Events, p.EventsNote = o.cycles.Name(), o.cycles.Note()
	}
	return p
}

// Progress, Running and SharesStderr implement join.Program.
func (o *observation) Progress() (recording.Time, int64, bool) { return o.cycles.Progress() }
func (o *observation) Running() bool                           { return o.process.Running() }
func (o *observation) SharesStderr() bool {
	return o.wrapped || o.cycles.Lost() != nil || o.process.HasForked()
}

// settle returns the instant before which every event has been written.
func (o *observation) settle() recording.Time {
	settled := mono.Now()
	if o.cycles != nil {
		settled = min(settled, o.cycles.Settled())
	}
	if o.joiner != nil {
		settled = min(settled, o.joiner.Advance(mono.Now()))
	}
	for _, other := range o.others {
		settled = min(settled, other.Settled())
	}
	return settled
}

// stop ends the observers. Every gctrace line must have been delivered.
func (r *session) stop(o *observation) (err error) {
	if o.metrics != nil {
		// Timers that are on run until this, and removing probes takes a while.
		removed := make(chan error)
		go func() { removed <- o.metrics.Stop() }()
		defer func() { err = errors.Join(err, <-removed) }()
	}
	if o.cycles != nil {
		err = o.cycles.Stop()
		if lost := o.cycles.Lost(); lost != nil {
			r.warn("program_replaced", fmt.Sprintf("The cycles end early: %v.", lost))
		}
	}
	if o.joiner != nil {
		o.joiner.Close()
	}
	for _, other := range slices.Backward(o.others) {
		err = errors.Join(err, other.Stop())
	}
	return err
}
