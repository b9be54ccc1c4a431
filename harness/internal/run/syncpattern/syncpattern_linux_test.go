package syncpattern

import (
	"testing"

	"leadfoot/internal/linux/mono"
	"leadfoot/recording"
)

func TestPlayRecordsSeparatePulsesInOrder(t *testing.T) {
	last, count := mono.Now(), 0
	Play(recording.SinkFunc(func(e recording.Event) {
		p := e.(recording.Pulse)
		if p.Start.Sub(last) < shortest || p.End < p.Start {
			t.Errorf("pulse %+v follows one that ended at %d", p, last)
		}
		last = p.End
		count++
	}))
	if count != pulses || last > mono.Now() {
		t.Errorf("%d pulses, the last ending at %d", count, last)
	}
}
