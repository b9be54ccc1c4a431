package run

import (
	"context"
	"errors"
	"slices"
	"time"

	"leadfoot/governor"
	"leadfoot/harness/internal/run/beacon"
	"leadfoot/internal/linux/mono"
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
	governed bool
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
	source := recording.NoSource
	var description *recording.Meter
	if r.Meter != noMeter {
		if s.meter, err = meter.Open(r.Meter, meter.Options{Root: r.Root}); err != nil {
			return nil, err
		}
		source, description = recording.Measured, new(s.meter.Description())
	}
	w, err := r.newRecording(r.Output, source, r.Machine.Describe(), description)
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

	if s.governor, err = governor.Prepare(governor.Options{Root: r.Root, Spec: r.Spec, Seed: r.Seed}, s); err != nil {
		return nil, err
	}
	s.undo = append(s.undo, s.governor.Stop)
	sensors, err := health.Start(r.Root, s)
	if err != nil {
		return nil, err
	}
	s.undo = append(s.undo, sensors.Stop)
	if s.meter != nil {
		s.meter.Start(s)
	}
	return s, nil
}

func (s *realBoard) recordIdle(ctx context.Context) {
	if s.run.SyncPattern {
		beacon.Play(s)
	}
	if s.meter == nil || s.run.Idle == 0 {
		return
	}
	if start := mono.Now(); mono.Sleep(ctx, s.run.Idle) {
		s.Write(recording.Idle{Start: start, End: mono.Now()})
	}
}

func (s *realBoard) startGovernor(o *observation) error {
	if s.governed {
		return nil
	}
	if !s.run.wantsEdges() || !o.givesEdges() {
		if s.run.Spec.NeedsEdges() || s.run.Spec.Name() == "stock" {
			return nil // If this is a wrapper, its Go program is yet to come.
		}
		s.governed = true
		return s.governor.Start(int(o.process), nil)
	}
	edges, err := o.cycles.Edges()
	if err != nil {
		return err
	}
	s.governed = true
	return s.governor.Start(int(o.process), edges)
}

// wantsEdges reports whether a governor process will wait for collections.
func (r *session) wantsEdges() bool {
	return r.Model == "" && (r.Spec.NeedsEdges() || r.trial != nil)
}

func (*realBoard) advance(recording.Time) {}

func (s *realBoard) stopGovernor() time.Duration {
	err := s.governor.Stop()
	s.undo = append(s.undo, func() error { return err })
	return s.governor.CPUTime()
}

func (s *realBoard) close() (err error) {
	for _, undo := range slices.Backward(s.undo) {
		err = errors.Join(err, undo())
	}
	return err
}
