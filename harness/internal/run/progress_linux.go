package run

import (
	"sync"
	"time"

	"leadfoot/recording"
)

// A progressCount keeps the figures of [Progress] from the events that pass through it.
type progressCount struct {
	mu     sync.Mutex
	latest Progress
}

// counting returns a sink that feeds the progressCount, if anyone looks at it, and next.
func (r *session) counting(source recording.Source, m *recording.Meter, next recording.Sink) recording.Sink {
	if r.Progress == nil {
		return next
	}
	t := &r.progress
	t.latest.Source = source
	return recording.SinkFunc(func(e recording.Event) {
		next.Write(e)
		t.mu.Lock()
		defer t.mu.Unlock()
		switch e := e.(type) {
		case recording.Cycle:
			t.latest.Cycles++
		case recording.Gap:
			t.latest.Watts = nil
		case recording.Samples:
			sum := 0.0
			for _, s := range e {
				sum += m.Watts(s)
			}
			if len(e) > 0 {
				t.latest.Watts = new(sum / float64(len(e)))
			}
		}
	})
}

func (t *progressCount) at(elapsed time.Duration) Progress {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.latest.Elapsed = elapsed
	return t.latest
}
