package metrics

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"leadfoot/internal/goruntime/gobin"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler"
	"leadfoot/sampler/metrics/internal/probe"
	"leadfoot/sampler/metrics/internal/probeplan"
)

const (
	// Values are recorded every firstPeriod, and half as often after each
	// periodsPerDoubling of them. A year's run holds under 10,000.
	firstPeriod        = 200 * time.Millisecond
	periodsPerDoubling = 500
	// budgetSpan is the least time over which a metric's cost is judged, so that
	// a burst in a short run does not end it.
	budgetSpan = 20 * time.Second
)

// Usable says why metrics cannot run on this machine or for this user, or
// returns nil.
func Usable() error { return probe.Usable("/sys/bus/event_source/devices") }

// An Observer is a set of metrics in one process. It is a [sampler.Observer].
type Observer struct {
	sink   recording.Sink
	cost   probe.Cost
	budget float64
	active []*activeMetric

	started recording.Time
	stop    chan struct{}
	work    sync.WaitGroup

	mu  sync.Mutex
	err error
}

// An activeMetric is one instance at work. probes is nil once it is taken out.
type activeMetric struct {
	id       int
	instance *probeplan.Instance
	probes   *probe.Probes
	// last is what was recorded up to lastAt.
	last   probe.Totals
	lastAt recording.Time
}

// Start puts the metrics into a process, which may be in the middle of anything:
// a call that is under way is not timed. The caller stops the observer.
func (s *Set) Start(t sampler.Target, sink recording.Sink) (*Observer, error) {
	o := &Observer{sink: sink, budget: s.budget, stop: make(chan struct{})}
	err := o.insert(s, t.PID)
	for _, m := range o.active {
		if err == nil {
			err = m.probes.Start()
		}
	}
	if err != nil {
		for _, m := range o.active {
			err = errors.Join(err, m.probes.Close())
		}
		return nil, err
	}
	o.started = mono.Now()
	for _, m := range o.active {
		m.lastAt = o.started
		o.announce(m)
	}
	o.work.Go(o.run)
	return o, nil
}

func (o *Observer) insert(s *Set, pid int) (err error) {
	f, err := gobin.OpenProcess(pid)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	instances, err := s.expand(f)
	if err != nil {
		return err
	}
	if err := Usable(); err != nil {
		return err
	}
	if o.cost, err = probe.Measure(); err != nil {
		return err
	}
	for id, in := range instances {
		probes, err := probe.Insert(f, pid, in)
		if err != nil {
			return fmt.Errorf("inserting %s: %w", in.Metric.Display, err)
		}
		o.active = append(o.active, &activeMetric{id: id, instance: in, probes: probes})
	}
	return nil
}

func (o *Observer) announce(m *activeMetric) {
	in := m.instance
	o.sink.Write(recording.Metric{
		ID: m.id, Name: in.Metric.Display, Focus: in.Focus.String(), Units: in.Metric.Units, Kind: string(in.Kind),
		Sampled: in.Metric.Sampled, Aggregate: in.Metric.Aggregate, PerSecond: in.Metric.PerSecond,
		Points: len(in.Points), PredictedCost: predict(in, o.cost),
	})
	if len(in.Inlined) > 0 {
		o.sink.Write(warning.MetricInlined.With(inlinedMessage(in)))
	}
}

func (o *Observer) fail(err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.err = errors.Join(o.err, err)
}

// run checks the budget at every tick, and records at some of them.
func (o *Observer) run() {
	tick := time.NewTicker(firstPeriod)
	defer tick.Stop()
	var due schedule
	for stopping := false; !stopping; {
		select {
		case <-o.stop:
			stopping = true
		case <-tick.C:
		}
		record := due.tick()
		for _, m := range o.active {
			switch {
			case m.probes == nil:
			case stopping:
				o.takeOut(m, false)
			default:
				o.look(m, record)
			}
		}
	}
}

// A schedule says at which ticks values are recorded.
type schedule struct{ waited, recorded int }

func (s *schedule) tick() bool {
	if s.waited++; s.waited < 1<<(s.recorded/periodsPerDoubling) {
		return false
	}
	s.waited, s.recorded = 0, s.recorded+1
	return true
}

func (o *Observer) look(m *activeMetric, record bool) {
	totals, err := m.probes.Read()
	now := mono.Now()
	elapsed, spent := now.Sub(o.started), o.cost.Of(totals)
	switch {
	case err != nil:
		o.fail(err)
		o.takeOut(m, true)
	case o.budget > 0 && spent.Seconds() > o.budget*max(elapsed, budgetSpan).Seconds():
		o.takeOut(m, true)
		o.sink.Write(warning.MetricRemoved.With(fmt.Sprintf(
			"%s (%s) was taken out after %.1f s: its probes cost %.0f%% of a core, over the budget of %g%%. "+
				"Its value covers only that time; probe less, or raise --metric-budget.",
			m.instance.Metric.Display, m.instance.Focus, elapsed.Seconds(), 100*spent.Seconds()/elapsed.Seconds(),
			100*o.budget)))
	case record:
		o.record(m, totals, now, false)
	}
}

func (o *Observer) record(m *activeMetric, totals probe.Totals, now recording.Time, removed bool) {
	v := recording.MetricValue{
		ID: m.id, Start: m.lastAt, End: now, Value: totals.Value - m.last.Value,
		Timer: len(m.instance.Slots) > 0 && m.instance.Slots[0].Timer,
		Cost:  o.cost.Of(totals) - o.cost.Of(m.last), Removed: removed,
	}
	if m.instance.Metric.Sampled {
		v.Value = totals.Value
	}
	o.sink.Write(v)
	m.last, m.lastAt = totals, now
}

// takeOut records a metric's last value, and removes its probes in the background.
func (o *Observer) takeOut(m *activeMetric, early bool) {
	now, probes := mono.Now(), m.probes
	m.probes = nil
	totals, err := probes.Stop(now)
	if o.fail(err); err == nil {
		o.record(m, totals, now, early)
	}
	if totals.Dropped > 0 {
		o.sink.Write(warning.MetricOverflow.With(fmt.Sprintf(
			"%s left out %d calls, because more than %d were under way at once; "+
				"probe a function in which goroutines do not wait.",
			m.instance.Metric.Display, totals.Dropped, probe.MaxSlots)))
	}
	o.work.Go(func() { o.fail(probes.Close()) })
}

// Settled returns the present: a value is written as soon as it is read.
func (o *Observer) Settled() recording.Time { return mono.Now() }

// Stop records the last values and takes every probe out. Call it once.
func (o *Observer) Stop() error {
	close(o.stop)
	o.work.Wait()
	return o.err
}
