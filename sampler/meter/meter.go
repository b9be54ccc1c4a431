package meter

import (
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/wakeup"
	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler"
	"leadfoot/sampler/meter/internal/device"
)

// Options says how to open a meter.
type Options struct {
	// Root is where sys and run/leadfoot are looked up. Empty means "/".
	Root string
	// Uncalibrated ignores the stored calibration, and keeps readings of no
	// current, as making a new one needs.
	Uncalibrated bool
	// OtherMachine says that the meter measures another machine than this one.
	OtherMachine bool
}

// A Meter is an open power meter, and a [sampler.Observer].
type Meter struct {
	device     device.Device
	about      recording.Meter
	sensor     *hallSensor
	zeroIsReal bool
	boot       time.Duration

	// next hands the reading thread the feed that Start made.
	next    atomic.Pointer[feed]
	settled atomic.Int64
	stopAt  atomic.Int64
	done    chan struct{}
	stop    func() error
}

type realClock struct{}

func (realClock) Now() recording.Time         { return mono.Now() }
func (realClock) SleepUntil(t recording.Time) { mono.SleepUntil(t) }

// Open checks the meter that spec names, and applies its stored calibration.
// The caller must call [Meter.Stop].
func Open(spec string, o Options) (*Meter, error) {
	c, err := parseConfig(spec)
	if err != nil {
		return nil, err
	}
	m, err := c.start(o)
	if err != nil {
		return nil, fmt.Errorf("opening the %s meter: %w", c.Kind, err)
	}
	return m, nil
}

// start opens the device on the thread that goes on to read it. Reading begins
// at once, so that buffers stay empty and clocks stay matched until Start.
func (c *config) start(o Options) (*Meter, error) {
	m := &Meter{sensor: c.sensor, zeroIsReal: o.Uncalibrated, boot: c.boot, done: make(chan struct{})}
	m.stop = sync.OnceValue(m.close)
	opened := make(chan error)
	go func() {
		defer close(m.done)
		defer wakePromptly()()
		var err error
		m.device, m.about, err = c.connect(o)
		if opened <- err; err == nil {
			m.read()
		}
	}()
	if err := <-opened; err != nil {
		return nil, err
	}
	return m, nil
}

// Description says how to read the samples.
func (m *Meter) Description() recording.Meter { return m.about }

// BootTime is how long the board takes to start, if opening the meter has switched it on. Otherwise it is zero.
func (m *Meter) BootTime() time.Duration { return m.boot }

// Start has samples, gaps and warnings written to sink from now on. Call it once.
func (m *Meter) Start(sink recording.Sink) {
	f := &feed{about: m.about, sensor: m.sensor, zeroIsReal: m.zeroIsReal, sink: sink, from: mono.Now()}
	f.begin()
	m.next.Store(f)
}

// Settled returns the instant up to which samples and gaps have been written.
func (m *Meter) Settled() recording.Time { return recording.Time(m.settled.Load()) }

// Stop writes what remains and closes the device. It may be called without
// Start, and more than once.
func (m *Meter) Stop() error { return m.stop() }

func (m *Meter) close() error {
	m.stopAt.Store(int64(mono.Now()))
	<-m.done
	if err := m.device.Close(); err != nil && !isGone(err) {
		return fmt.Errorf("closing the %s: %w", m.about.Name, err)
	}
	return nil
}

// retryAfter is the wait between attempts to read a failing device.
const retryAfter = 10 * time.Millisecond

func (m *Meter) read() {
	f := &feed{about: m.about, sink: recording.SinkFunc(func(recording.Event) {}), from: math.MaxInt64}
	started := false
	// overdue is how long a sample can be on its way before it counts as missing.
	overdue := wakeup.Batched(sampler.Interval) + (missedPeriods+1)*m.about.Period
	flushAt, flushEvery := mono.Now(), wakeup.Batched(flushEvery)
	for {
		// A flush can wait a little for the device's next turn, and so needs none of its own.
		if wake := min(m.device.Due(), flushAt.Add(flushEvery/2)); wake > mono.Now() {
			mono.SleepUntil(wake)
		}
		stopAt := recording.Time(m.stopAt.Load())
		if next := m.next.Swap(nil); next != nil {
			f, started = next, true
		}
		if mono.Now() >= m.device.Due() && !f.poll(m.device) {
			mono.SleepUntil(mono.Now().Add(retryAfter))
		}
		now := mono.Now()
		if stopAt != 0 && (!started || f.covered >= stopAt || now.Sub(stopAt) > overdue) {
			f.decidePending()
			if f.flush(); started && f.covered < stopAt {
				f.silentUntil(stopAt)
			}
			if clocked, ok := m.device.(device.Clocked); ok {
				f.sink.Write(clocked.Clock())
			}
			m.settled.Store(int64(now))
			return
		}
		if now >= flushAt {
			f.flush()
			// A long silence is written as it grows, in case the run is cut short.
			if started && now.Sub(max(f.covered, f.from)) > time.Second+overdue {
				f.silentUntil(now.Add(-overdue))
			}
			m.settled.Store(int64(f.covered))
			flushAt = now.Add(flushEvery)
		}
	}
}

// silentUntil marks the time up to end as a gap, while no sample has arrived.
func (f *feed) silentUntil(end recording.Time) {
	f.decidePending()
	if f.lost == "" && end.Sub(max(f.covered, f.from)) > time.Second/2+missedPeriods*f.about.Period {
		f.Lose("the meter sent nothing")
		f.Warn(warning.MeterSilent, fmt.Sprintf("the %s stopped giving readings; that time is marked as a gap. "+
			"Check its cable and its power", f.about.Name))
	}
	if f.covered = max(f.covered, f.from); end > f.covered {
		f.gapUntil(end)
	}
}
