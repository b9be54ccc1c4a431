package cpu

import (
	"errors"
	"sync/atomic"
	"time"

	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/perfevent"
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

// An Observer records a program's CPU use. It is a [sampler.Observer].
type Observer struct {
	sink     recording.Sink
	loads    *loads
	switches *switches // nil where perf is forbidden
	counters *counters // nil without hardware counters
	pump     *perfevent.Pump
	settled  atomic.Int64
}

// Start writes [recording.Slices] and [recording.Load] until it is stopped, and
// then [recording.Counters]. Where perf is forbidden it writes a warning with
// the code cpu_use_coarse, and shorter loads in place of slices.
func Start(t sampler.Target, sink recording.Sink) (*Observer, error) {
	return start(t, sink, perfevent.Open)
}

type opener func(pid int, spec perfevent.Spec) (*perfevent.Set, error)

func start(t sampler.Target, sink recording.Sink, open opener) (*Observer, error) {
	o := &Observer{sink: sink}
	var err error
	if o.loads, err = newLoads(t.PID, sink); err != nil {
		return nil, err
	}
	o.settled.Store(int64(o.loads.written))

	var rings []*perfevent.Ring
	interval := fineLoad
	if o.switches, err = newSwitches(t, sink, open); err != nil {
		sink.Write(warning.CPUUseCoarse.With("CPU use comes from the process's CPU clock, " +
			"which is too coarse to tell the collector's energy from the program's: " + err.Error()))
	} else {
		rings, interval = o.switches.set.Rings, sampler.Interval-inFlight
		o.counters = newCounters(t.PID, open)
	}
	if o.pump, err = perfevent.StartPump(rings, interval, o.wake); err != nil {
		return nil, errors.Join(err, o.close())
	}
	return o, nil
}

func (o *Observer) wake() {
	now := mono.Now()
	o.loads.read(now)
	if o.switches != nil || now.Sub(o.loads.written) >= sampler.Interval-fineLoad {
		o.flush(now.Add(-inFlight))
	}
}

func (o *Observer) flush(until recording.Time) {
	o.loads.flush()
	if o.switches != nil {
		o.switches.flush(until)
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
	if o.switches != nil && !o.switches.lost {
		totals.Migrations = &o.switches.turns.migrations
	}
	if o.counters != nil {
		totals.MarkCycles, totals.MarkInstructions = o.counters.totals()
	}
	o.sink.Write(totals)
	return errors.Join(err, o.close())
}

func (o *Observer) close() error {
	err := o.loads.machine.close()
	if o.switches != nil {
		err = errors.Join(err, o.switches.set.Close())
	}
	if o.counters != nil {
		err = errors.Join(err, o.counters.close())
	}
	return err
}
