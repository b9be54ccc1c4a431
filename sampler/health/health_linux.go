// Package health records a board's temperature, throttling and under-voltage. Call
// [Start] before a run, and [Observer.Stop] after it.
package health

import (
	"sync"
	"time"

	"leadfoot/boards"
	"leadfoot/internal/linux/mono"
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
		_ = o.sensors.Close() // They were only read.
	})
	return o, nil
}

func (o *Observer) record() {
	h := o.sensors.Read()
	h.At = mono.Now()
	o.sink.Write(h)
}

// Stop takes a last reading and closes the sensors.
func (o *Observer) Stop() error {
	o.stop()
	return nil
}
