package gc

import (
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/mono"
	"leadfoot/recording"
)

func ownCPU(b *testing.B) time.Duration {
	b.Helper()
	var ts unix.Timespec
	must(b, unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &ts))
	return time.Duration(ts.Nano())
}

func quantile(values []float64, q float64) float64 {
	slices.Sort(values)
	return values[int(q*float64(len(values)-1))]
}

// BenchmarkOverhead runs a program for 50 cycles with and without a source, in
// turn, and reports the medians of the ratios and the source's own CPU use.
func BenchmarkOverhead(b *testing.B) {
	path := buildPuppet(b)
	run := func(source string) (cpu, pause, own float64) {
		p := preparePuppet(b, path)
		stop := func() error { return nil }
		if source == "" {
			must(b, p.cmd.Start())
		} else {
			s, _ := p.observe(Options{Source: source})
			stop = s.Stop
		}
		p.tell("force", 0)
		began, used := mono.Now(), ownCPU(b)
		p.tell("churn", 50)
		own = float64(ownCPU(b)-used) / float64(mono.Now().Sub(began))
		var pauses []float64
		lines := p.finish()
		for _, line := range lines {
			pauses = append(pauses, float64(line.SweepTermination+line.MarkTermination))
		}
		must(b, stop())
		state := p.cmd.ProcessState
		return float64(state.UserTime()+state.SystemTime()) / float64(len(lines)), quantile(pauses, 0.5), own
	}
	for _, source := range append([]string{gctrace}, exact...) {
		b.Run(source, func(b *testing.B) {
			need(b, source)
			var cpus, pauses, owns []float64
			for b.Loop() {
				bareCPU, barePause, bareOwn := run("")
				cpu, pause, own := run(source)
				cpus, pauses, owns = append(cpus, cpu/bareCPU), append(pauses, pause/barePause), append(owns, own-bareOwn)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(quantile(cpus, 0.5), "cpu-ratio")
			b.ReportMetric(quantile(pauses, 0.5), "pause-ratio")
			b.ReportMetric(100*quantile(owns, 0.5), "own-%core")
		})
	}
}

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
