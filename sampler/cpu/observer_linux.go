package cpu

import (
	"cmp"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/perfevent"
	"leadfoot/internal/linux/wakeup"
	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler"
)

const (
	// inFlight is how long the kernel may take from stamping a record to
	// publishing it.
	inFlight = time.Millisecond
	// fineLoad is the length of a load where loads are all there is. The CPU
	// clock advances by scheduler ticks, usually of 4 ms, so less is no use.
	fineLoad = 5 * time.Millisecond
)

// An Observer records the CPU use of some processes, and of all that they start.
// It is a [sampler.Observer].
type Observer struct {
	sink     recording.Sink
	loads    *loads
	switches []*switches // one for each target, or none where perf is forbidden
	counters *counters   // nil without hardware counters
	pump     *perfevent.Pump
	settled  atomic.Int64
	batch    recording.Slices
}

// Start writes [recording.Slices] and [recording.Load] until it is stopped, and
// then [recording.Counters]. Where perf is forbidden it writes a warning with
// the code cpu_use_coarse, and shorter loads in place of slices.
func Start(sink recording.Sink, targets ...sampler.Target) (*Observer, error) {
	return start(sink, perfevent.Open, targets...)
}

type opener func(pid int, spec perfevent.Spec) (*perfevent.Set, error)

func start(sink recording.Sink, open opener, targets ...sampler.Target) (*Observer, error) {
	o := &Observer{sink: sink}
	var err error
	if o.loads, err = newLoads(sink); err != nil {
		return nil, err
	}
	for _, t := range targets {
		if err := o.loads.add(t.PID); err != nil {
			return nil, errors.Join(err, o.close())
		}
	}
	o.settled.Store(int64(o.loads.written))

	interval := fineLoad
	rings, err := o.openSwitches(targets, open)
	if err != nil {
		sink.Write(warning.CPUUseCoarse.With("CPU use comes from the process's CPU clock, " +
			"which is too coarse to tell the collector's energy from the program's: " + err.Error()))
	} else if interval = wakeup.Batched(sampler.Interval) - inFlight; len(targets) == 1 {
		o.counters = newCounters(targets[0].PID, open)
	}
	if o.pump, err = perfevent.StartPump(rings, interval, o.wake); err != nil {
		return nil, errors.Join(err, o.close())
	}
	return o, nil
}

// openSwitches opens them for all targets or for none.
func (o *Observer) openSwitches(targets []sampler.Target, open opener) (rings []*perfevent.Ring, err error) {
	for _, t := range targets {
		s, err := newSwitches(t, o.sink, open)
		if err != nil {
			return nil, errors.Join(err, o.closeSwitches())
		}
		o.switches, rings = append(o.switches, s), append(rings, s.set.Rings...)
	}
	return rings, nil
}

// Add names a process that a target has started. Without perf, only the named ones count.
func (o *Observer) Add(pid int) {
	if o.switches == nil {
		_ = o.loads.add(pid) // One that has ended uses no more.
	}
}

func (o *Observer) wake() {
	now := mono.Now()
	o.loads.read(now)
	if o.switches != nil || now.Sub(o.loads.written) >= sampler.Interval-fineLoad {
		o.flush(now.Add(-inFlight))
	}
}

func (o *Observer) flush(until recording.Time) {
	var ofChildren time.Duration
	o.batch = o.batch[:0]
	for _, s := range o.switches {
		batch, used := s.flush(until)
		o.batch, ofChildren = append(o.batch, batch...), ofChildren+used
	}
	o.loads.flush(ofChildren)
	if len(o.batch) > 0 {
		slices.SortStableFunc(o.batch, func(a, b recording.Slice) int { return cmp.Compare(a.Start, b.Start) })
		o.sink.Write(o.batch)
	}
	if o.counters != nil {
		o.counters.flush(until)
	}
	o.settled.Store(max(o.settled.Load(), int64(until)))
}

// Collected tells the observer of a finished cycle, so that it can total the
// hardware's counts over collections. It may be called from any goroutine, with
// cycles in order, until Stop.
func (o *Observer) Collected(c recording.Cycle) {
	if o.counters != nil {
		o.counters.collected(c)
	}
}

// Settled returns an instant up to which all CPU use has been written.
func (o *Observer) Settled() recording.Time { return recording.Time(o.settled.Load()) }

// Stop writes what remains and releases the perf events.
func (o *Observer) Stop() error {
	err := o.pump.Stop()
	now := mono.Now()
	o.loads.read(now)
	o.flush(now)
	var totals recording.Counters
	if o.switches != nil && !slices.ContainsFunc(o.switches, func(s *switches) bool { return s.lost }) {
		totals.Migrations = new(int64)
		for _, s := range o.switches {
			*totals.Migrations += s.turns.migrations
		}
	}
	if o.counters != nil {
		totals.MarkCycles, totals.MarkInstructions = o.counters.totals()
	}
	o.sink.Write(totals)
	return errors.Join(err, o.close())
}

func (o *Observer) closeSwitches() (err error) {
	for _, s := range o.switches {
		err = errors.Join(err, s.set.Close())
	}
	o.switches = nil
	return err
}

func (o *Observer) close() error {
	err := errors.Join(o.loads.machine.close(), o.closeSwitches())
	if o.counters != nil {
		err = errors.Join(err, o.counters.close())
	}
	return err
}
