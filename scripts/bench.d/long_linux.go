package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"time"

	"leadfoot/recording"
)

// writeService makes a recording of a service that collects 100 times a second. It has a meter of 1 kHz,
// CPU use to fit, and a profile.
func writeService(path string, cycles int64) {
	create(path, func(out io.Writer) {
		const begin, ms, pause = recording.Time(time.Second), recording.Time(time.Millisecond), 50_000
		r := rand.New(rand.NewPCG(3, 3))
		w, err := recording.NewManualWriter(out, recording.Header{
			Source: recording.Simulated, Board: recording.Board{Cores: 2},
			Meter: &recording.Meter{Scale: recording.Line{Gain: 0.01}, ReadsPower: true, Period: time.Millisecond},
		})
		check(err)
		w.Write(recording.Program{Start: begin, Events: "ebpf"})
		w.Write(recording.Profiling{Period: 10 * time.Millisecond, Callers: true})
		w.Write(recording.Location{ID: 1, Frames: []recording.Frame{{Function: "main.serve"}}})
		at := begin
		for n := range cycles {
			marked, busy, live := recording.Time(2+r.IntN(3))*ms, recording.Time(5+r.IntN(5))*ms, 4<<20+r.Int64N(1<<20)
			w.Write(recording.Cycle{
				Number: n + 1, SweepTermination: at, Mark: at + pause, MarkTermination: at + marked - pause,
				End: at + marked, Procs: 2, Work: &recording.MarkWork{Background: time.Duration(marked - 2*pause)},
				Heap: &recording.Heap{StartBytes: 2 * live, EndBytes: 2 * live, LiveBytes: live, GoalBytes: 2 * live},
			})
			w.Write(recording.Sweep{Number: n + 1, End: at + busy})
			w.Write(recording.Slices{{Start: at, End: at + busy}, {Start: at, End: at + marked, CPU: 1, Thread: 1}})
			w.Write(recording.StackSamples{{At: at + ms, Used: time.Duration(busy), Stack: []uint32{1}}})
			var batch recording.Samples
			for end := ms; end <= 10*ms; end += ms {
				centiwatts := 300 + 10*r.NormFloat64() + float64(60*min(1, busy/end)+50*min(1, marked/end))
				batch = append(batch, recording.Sample{End: at + end, Window: time.Millisecond, Raw: int64(centiwatts)})
			}
			// A real recording is stored every 400 ms.
			if w.Write(batch); n%40 == 0 {
				check(w.Flush())
			}
			at += 10 * ms
		}
		w.Write(recording.Exit{At: at})
		check(w.Close())
	})
}

// long measures every report on a million cycles, against the same on a tenth as many.
func long() {
	writeService("short.lfr", 100_000)
	writeService("long.lfr", 1_000_000)
	for _, format := range [][]string{
		{"text"}, {"text", "--cycles"}, {"json"}, {"csv"}, {"html"}, {"perfetto"}, {"pprof"},
		{"svg"}, {"png", "--plot=heap"},
	} {
		report := func(path string) func() figures {
			return func() figures {
				command := []string{"./leadfoot", "report", path, "-o", os.DevNull, "--format"}
				return measure(append(command, format...)...)
			}
		}
		r := interleave(fewRounds(), map[string]func() figures{
			"short": report("short.lfr"), "long": report("long.lfr"),
		})
		row(fmt.Sprint("A million cycles as ", format), "s", r.column("long", "s"), r.column("short", "s"), 12)
		against("  its peak memory", "MB", r.column("long", "MB"), 100)
	}
}
