package run

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"leadfoot/governor"
	"leadfoot/harness/internal/run/syncpattern"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler/health"
	"leadfoot/sampler/meter"
)

// realBoard records the machine that we run on.
type realBoard struct {
	recording.Sink
	run *session

	meter    *meter.Meter // nil without one
	governor *governor.Governor
	switched *governor.Switch // nil unless the run has chosen the kernel's governor
	// started is set once a governor runs, and permanent if it follows no process.
	started, permanent bool
	// moving is set while the policy moves to another process, and earlierCPU is
	// what the governors of those before have used.
	moving     atomic.Bool
	earlierCPU time.Duration
	// undo holds what close must call, in the order in which it was set up.
	undo []func() error
}

func (r *session) openReal() (_ board, err error) {
	s := &realBoard{run: r}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.close())
		}
	}()
	about, err := s.switchGovernor()
	if err != nil {
		return nil, err
	}
	source := recording.NoSource
	var description *recording.Meter
	if r.Meter != noMeter {
		if s.meter, err = meter.Open(r.Meter, meter.Options{Root: r.Root}); err != nil {
			return nil, err
		}
		source, description = recording.Measured, new(s.meter.Description())
	}
	w, err := r.newRecording(r.Output, source, about, description)
	if err == nil {
		s.undo = append(s.undo, func() error { return StorageError(w.Close()) })
	}
	if s.meter != nil {
		s.undo = append(s.undo, s.meter.Stop)
	}
	if err != nil {
		return nil, err
	}
	s.Sink = r.counting(source, description, w)

	if err := s.startSensors(); err != nil {
		return nil, err
	}
	if s.meter != nil {
		s.meter.Start(s)
	}
	return s, nil
}

// startSensors starts recording the board's clocks and health, and prepares the governor.
func (s *realBoard) startSensors() error {
	if err := s.prepareGovernor(); err != nil {
		return err
	}
	s.undo = append(s.undo, func() error { return s.governor.Stop() })
	sensors, err := health.Start(s.run.Root, s)
	if err == nil {
		s.undo = append(s.undo, sensors.Stop)
	}
	return err
}

// switchGovernor sets the kernel's governor if the run names one, and describes the board as it then is.
func (s *realBoard) switchGovernor() (about recording.Board, err error) {
	if about = s.run.Machine.Describe(); s.run.Governor == "" {
		return about, nil
	}
	if s.switched, err = governor.StartSwitch(s.run.Root, s.run.Governor); err != nil {
		return about, err
	}
	s.undo = append(s.undo, s.switched.Stop)
	about.Domains = slices.Clone(about.Domains)
	for i := range about.Domains {
		about.Domains[i].Governor = s.run.Governor
	}
	return about, nil
}

func (s *realBoard) recordIdle(ctx context.Context) {
	if s.run.SyncPattern {
		syncpattern.Play(s)
	}
	span := s.run.Idle
	if s.meter != nil { // A command that started before a slow meter's first reading would lack its first part.
		span = max(span, s.meter.Description().Period)
	} else if !s.run.MeterElsewhere {
		return
	}
	if start := mono.Now(); mono.Sleep(ctx, span) && s.run.Idle > 0 {
		s.Write(recording.Idle{Start: start, End: mono.Now()})
	}
}

func (s *realBoard) prepareGovernor() error {
	options := governor.Options{Root: s.run.Root, Spec: s.run.Spec, Seed: s.run.Seed, Switch: s.switched}
	next, err := governor.Prepare(options, recording.SinkFunc(func(e recording.Event) {
		// The policy may yet act, on the next process.
		if w, ok := e.(recording.Warning); !ok || !s.moving.Load() || !warning.PolicyIdle.Is(w) {
			s.Write(e)
		}
	}))
	if err == nil {
		s.governor = next
	}
	return err
}

// renewGovernor replaces a governor whose process has ended.
func (s *realBoard) renewGovernor() error {
	s.moving.Store(true)
	defer s.moving.Store(false)
	if err := s.governor.Stop(); err != nil {
		return err
	}
	s.earlierCPU += s.governor.CPUTime()
	return s.prepareGovernor()
}

func (s *realBoard) startGovernor(o *observation) error {
	if !s.wantsEdges() || !o.givesEdges() {
		if s.started || s.run.Spec.NeedsEdges() || s.run.Spec.Name() == "stock" {
			return nil // If this is a wrapper, its program is yet to come.
		}
		s.started, s.permanent = true, true
		return s.governor.Start(int(o.process), nil)
	}
	if s.started {
		if err := s.renewGovernor(); err != nil {
			return err
		}
	}
	edges, err := o.cycles.Edges()
	if err != nil {
		return err
	}
	s.started = true
	return s.governor.Start(int(o.process), edges)
}

func (s *realBoard) wantsEdges() bool {
	return !s.permanent && (s.run.Spec.NeedsEdges() || s.run.trial != nil)
}

func (*realBoard) advance(recording.Time) {}

func (s *realBoard) stopGovernor() time.Duration {
	err := s.governor.Stop()
	s.undo = append(s.undo, func() error { return err })
	return s.earlierCPU + s.governor.CPUTime()
}

func (s *realBoard) close() (err error) {
	for _, undo := range slices.Backward(s.undo) {
		err = errors.Join(err, undo())
	}
	return err
}
