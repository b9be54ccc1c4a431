package gcevents

import (
	"testing"

	"leadfoot/recording"
)

// BenchmarkStop times leaving a running program.
func BenchmarkStop(b *testing.B) {
	p := startPuppet(b, buildPuppet(b))
	for _, source := range exact {
		b.Run(source, func(b *testing.B) {
			need(b, source)
			for b.Loop() {
				b.StopTimer()
				s, err := Open(p.running(), Options{Source: source}, recording.SinkFunc(func(recording.Event) {}))
				must(b, err)
				b.StartTimer()
				must(b, s.Stop())
			}
		})
	}
}
