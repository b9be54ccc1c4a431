package run

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"leadfoot/internal/linux/mono"
	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler"
	"leadfoot/sampler/cpu"
)

// processes holds the observations of a run's processes that have a collector.
type processes struct {
	// first is the process that describes the run.
	first atomic.Pointer[observation]
	// cpu observes all of them, and whatever else the command starts.
	cpu atomic.Pointer[cpu.Observer]
	// countFrom is when the cycles of processes that were already running count.
	countFrom atomic.Int64

	// governed is the process whose cycles the policy follows. The policy moves to
	// a new process if that one has ended. ungoverned counts the others.
	governed        *observation
	all, ungoverned int

	mu      sync.Mutex
	live    []*observation
	stopErr error
}

func (o *observation) describeProcess(start recording.Time) recording.Process {
	about := o.describe(start)
	return recording.Process{
		Start: about.Start, PID: about.PID, Path: about.Path,
		Runtime: about.Runtime, GoVersion: about.GoVersion, Digest: about.Digest, Events: about.Events,
	}
}

func (r *session) add(o *observation) {
	about := o.describeProcess(mono.Now())
	r.board.Write(about)
	if use := r.cpu.Load(); use != nil {
		use.Add(about.PID)
	}
	r.first.CompareAndSwap(nil, o)
	r.all++
	r.mu.Lock()
	defer r.mu.Unlock()
	r.live = append(r.live, o)
}

func (p *processes) observations() []*observation {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.live)
}

// observationOf returns the latest observation of a process, or nil.
func (p *processes) observationOf(pid int) *observation {
	for _, o := range slices.Backward(p.observations()) {
		if int(o.process) == pid {
			return o
		}
	}
	return nil
}

func (r *session) observeCPU(targets ...sampler.Target) error {
	use, err := cpu.Start(r.board, targets...)
	r.cpu.Store(use)
	return err
}

// settled returns the instant before which every event has been written.
func (p *processes) settled() recording.Time {
	settled := p.cpu.Load().Settled()
	for _, o := range p.observations() {
		settled = min(settled, o.settled())
	}
	return settled
}

// stopEnded releases what observed the processes that are gone. That can take a
// while, so it does not wait.
func (p *processes) stopEnded() {
	for _, o := range p.observations() {
		if !o.stopping && (o.replaced.Load() || !o.process.Running()) {
			o.stopping = true
			go p.remove(o)
		}
	}
}

func (p *processes) remove(o *observation) {
	err := o.stop()
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.Index(p.live, o); i >= 0 {
		p.live, p.stopErr = slices.Delete(p.live, i, i+1), errors.Join(p.stopErr, err)
	}
}

// stopObserving ends every observer.
func (r *session) stopObserving() error {
	var stopping sync.WaitGroup
	for _, o := range r.observations() {
		stopping.Go(func() { r.remove(o) })
	}
	stopping.Wait()
	r.explainProcesses()
	r.mu.Lock()
	defer r.mu.Unlock()
	if use := r.cpu.Load(); use != nil {
		return errors.Join(r.stopErr, use.Stop())
	}
	return r.stopErr
}

func (r *session) explainProcesses() {
	if r.all > 1 && (r.Profile || r.Allocators || r.Metrics != nil) {
		r.warn(warning.FirstProcessOnly, fmt.Sprintf("The run had %d processes, and only the functions of the "+
			"first, %s, were observed. To look into another, start it directly or use --pid.",
			r.all, r.first.Load().path))
	}
	if r.ungoverned > 0 && r.Spec.NeedsEdges() {
		r.warn(warning.PolicyOneProcess, fmt.Sprintf("A policy follows the cycles of one process at a time, so it "+
			"did not follow those of %d others. Measure the process that matters by itself.", r.ungoverned))
	}
}
