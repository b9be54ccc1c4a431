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

	// mu is held from a reading's time stamp until it has been written.
	mu sync.Mutex
}

// Options says which machine to observe.
type Options struct {
	// Root is where sys and proc are looked up. Empty is "/".
	Root string
}

// Start records the health of the machine: now, every second, and
// when it is stopped. On a machine without sensors it records nothing.
func Start(o Options, sink recording.Sink) (*Observer, error) { return start(o.Root, sink, period) }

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
	o.mu.Lock()
	defer o.mu.Unlock()
	h.At = mono.Now()
	o.sink.Write(h)
}

// Settled returns the present, since readings are written as they are made.
func (o *Observer) Settled() recording.Time {
	o.mu.Lock()
	defer o.mu.Unlock()
	return mono.Now()
}

// Stop takes a last reading and closes the sensors.
func (o *Observer) Stop() error {
	o.stop()
	return nil
}
