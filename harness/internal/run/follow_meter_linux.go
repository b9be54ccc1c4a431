package run

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"leadfoot/internal/linux/mono"
	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler/meter"
)

const (
	// A meter is away after meterSilence and a few of its periods without a reading.
	meterSilence = 2 * time.Second
	// reopenAfter is the time between attempts to open a meter that is away.
	reopenAfter = time.Second
)

// A meterWatch keeps a meter open, and opens it again when it has been away.
type meterWatch struct {
	follower *Follower
	changes  chan meterChange
	// stop returns when the last readings have been written.
	stop func()
}

// A meterChange says that a meter gives readings, or if about is nil that it is away. The readings are
// written only after a call of announced, because they mean nothing without their description.
type meterChange struct {
	about     *recording.Meter
	announced func()
}

func (f *Follower) watchMeter() *meterWatch {
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	w := &meterWatch{follower: f, changes: make(chan meterChange), stop: func() { cancel(); watching.Wait() }}
	if f.Source() == recording.Measured {
		watching.Go(func() { w.keepOpen(ctx) })
	}
	return w
}

func (w *meterWatch) keepOpen(ctx context.Context) {
	for told := false; ; {
		wasThere, err := w.read(ctx)
		if ctx.Err() != nil {
			return
		}
		if wasThere || !told {
			w.follower.notify(fmt.Sprintf("The meter is away: %v. Check its cable and its power. "+
				"Joules stand still until it is back, and cycles are still counted.", err))
		}
		if told = true; wasThere {
			w.send(ctx, meterChange{announced: func() {}})
		}
		if !mono.Sleep(ctx, reopenAfter) {
			return
		}
	}
}

func (w *meterWatch) send(ctx context.Context, c meterChange) {
	select {
	case w.changes <- c:
	case <-ctx.Done():
	}
}

// read opens the meter, and passes its readings on until they stop. It returns why they did.
func (w *meterWatch) read(ctx context.Context) (wasThere bool, err error) {
	f := w.follower
	m, err := meter.Open(f.Meter, meter.Options{Root: f.Root})
	if err != nil {
		return false, err
	}
	about := m.Description()
	r := &readings{sink: f.board, first: make(chan struct{}, 1), whyNone: "it gives no readings"}
	m.Start(r)
	tick := time.NewTicker(meterSilence + 4*about.Period)
	defer tick.Stop()
	for {
		select {
		case <-r.first:
			wasThere = true
			f.notify(fmt.Sprintf("The meter gives readings (%s, on the rail %q).", about.Name, about.Rail))
			w.send(ctx, meterChange{&about, r.passOn})
			continue
		case <-tick.C:
			if r.arrived.Swap(false) {
				continue
			}
		case <-ctx.Done():
		}
		err := m.Stop()
		return wasThere, errors.Join(errors.New(r.whyNone), err)
	}
}

// readings is the sink of one opening of a meter.
type readings struct {
	sink recording.Sink
	// first receives once, when there are samples. arrived is set by each batch.
	first   chan struct{}
	arrived atomic.Bool

	mu              sync.Mutex
	sampled, passed bool
	// waiting has the warnings from before passOn.
	waiting []recording.Event
	whyNone string
}

func (r *readings) Write(event recording.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch e := event.(type) {
	case recording.Samples:
		if r.arrived.Store(true); !r.sampled {
			r.sampled = true
			r.first <- struct{}{}
		}
	case recording.Gap:
		r.whyNone = e.Reason
	case recording.Warning:
		if warning.MeterError.Is(e) || warning.MeterSilent.Is(e) {
			return // The gap says why, and the watch tells the user.
		} else if !r.passed {
			r.waiting = append(r.waiting, e)
		}
	}
	if r.passed {
		r.sink.Write(event)
	}
}

func (r *readings) passOn() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.passed = true
	for _, e := range r.waiting {
		r.sink.Write(e)
	}
}
