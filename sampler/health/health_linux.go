// Package health records a board's temperature, throttling and under-voltage. Call
// [Start] before a run, and [Observer.Stop] after it.
package health

import (
	"fmt"
	"sync"
	"time"

	"leadfoot/boards"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// period is short against a chip's heating, and long enough that a Pi's
// mailbox, which frequency changes also wait for, is nearly always free.
const period = time.Second

// An Observer records [recording.Health] until it is stopped.
type Observer struct {
	sink    recording.Sink
	sensors *boards.Sensors
	stop    func()

	// last is the latest reading, and differing the latest in which the firmware measured
	// another clock than the kernel had set.
	last, differing recording.Health
	// compared counts the readings that have both clocks, and differed those like differing.
	compared, differed int
}

// Start records the health of the machine under root: now, every second, and
// when it is stopped. On a machine without sensors it records nothing.
func Start(root string, sink recording.Sink) (*Observer, error) { return start(root, sink, period) }

func start(root string, sink recording.Sink, every time.Duration) (*Observer, error) {
	board, err := boards.Detect(root)
	if err != nil {
		return nil, err
	}
	o := &Observer{sink: sink, sensors: board.Sensors(root), stop: func() {}}
	if !o.sensors.Present() {
		return o, nil
	}
	o.record()
	quit := make(chan struct{})
	var reader sync.WaitGroup
	reader.Go(func() {
		tick := time.NewTicker(every)
		defer tick.Stop()
		for {
			select {
			case <-tick.C:
				o.record()
			case <-quit:
				return
			}
		}
	})
	o.stop = sync.OnceFunc(func() {
		close(quit)
		reader.Wait()
		o.record()
		o.warnOfClock()
		_ = o.sensors.Close() // They were only read.
	})
	return o, nil
}

func (o *Observer) record() {
	h := o.sensors.Read()
	h.At = mono.Now()
	// Trouble began at some time since the last reading. It is dated from then, or a run
	// that ended between the two readings would count as good.
	if began := h.Throttled && !o.last.Throttled || h.UnderVoltage && !o.last.UnderVoltage; began && o.last.At != 0 {
		o.sink.Write(recording.Health{At: o.last.At + 1, Throttled: h.Throttled || o.last.Throttled,
			UnderVoltage: h.UnderVoltage || o.last.UnderVoltage, TemperatureC: o.last.TemperatureC})
	}
	o.sink.Write(h)
	if o.last = h; h.MeasuredKHz == 0 {
		return
	}
	if o.compared++; !boards.SameClock(h.MeasuredKHz, h.KernelKHz) {
		o.differing, o.differed = h, o.differed+1
	}
}

func (o *Observer) warnOfClock() {
	if o.differed == 0 {
		return
	}
	o.sink.Write(warning.ClockDiffers.With(fmt.Sprintf("the firmware measured %d MHz while the kernel had set %d MHz, "+
		"and they differed in %d of %d readings, so the report's frequencies are only what was asked for; "+
		`run "sudo leadfoot doctor"`,
		o.differing.MeasuredKHz/1000, o.differing.KernelKHz/1000, o.differed, o.compared)))
}

// Stop takes a last reading and closes the sensors.
func (o *Observer) Stop() error {
	o.stop()
	return nil
}
