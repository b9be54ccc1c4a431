package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"time"

	"leadfoot/recording"
)

// The files hold 500 s at 20 kHz, with ten cycles a second.
const (
	rows       = 10_000_000
	fileSpan   = 500 * time.Second
	cycleEvery = 100 * time.Millisecond
	markTime   = 25 * time.Millisecond
)

func create(path string, fill func(io.Writer)) {
	f, err := os.Create(path)
	check(err)
	w := bufio.NewWriterSize(f, 1<<20)
	fill(w)
	check(errors.Join(w.Flush(), f.Close()))
}

func writeLogs() {
	r := rand.New(rand.NewPCG(1, 1))
	create("power.csv", func(w io.Writer) {
		fmt.Fprintln(w, "Time (s),Current (A),Voltage (V)")
		for i := range rows {
			fmt.Fprintf(w, "%d.%05d,0.%d,5.0%d\n", i/20000, i%20000*5, 60000+r.IntN(10000), 500+r.IntN(200))
		}
	})
	create("gc.log", func(w io.Writer) {
		for n := range fileSpan/cycleEvery - 1 {
			fmt.Fprintf(w, "gc %d @%.3fs 9%%: 0.050+25+0.020 ms clock, "+
				"0.10+8.0/12/2.0+0.040 ms cpu, 40->42->20 MB, 42 MB goal, 0 MB stacks, 0 MB globals, 2 P\n",
				n+1, ((n + 1) * cycleEvery).Seconds())
		}
	})
}

// writeRun makes a recording with CPU use to fit: one thread runs for most of
// each millisecond, and a second one while marking.
func writeRun(path string, samples int) {
	create(path, func(out io.Writer) {
		period, r := fileSpan/time.Duration(samples), rand.New(rand.NewPCG(2, 2))
		w, err := recording.NewWriter(out,
			recording.Header{Source: recording.Simulated, Board: recording.Board{Cores: 2},
				Meter: &recording.Meter{Scale: recording.Line{Gain: 0.01}, ReadsPower: true, Period: period}})
		check(err)
		const begin = recording.Time(time.Second)
		w.Write(recording.Program{Start: begin, Events: "ebpf"})
		var batch recording.Samples
		for at, n := begin, int64(1); at < begin.Add(fileSpan); at, n = at.Add(cycleEvery), n+1 {
			w.Write(recording.Cycle{Number: n, SweepTermination: at,
				Mark: at + 50_000, MarkTermination: at.Add(markTime) - 20_000,
				End: at.Add(markTime), Procs: 2, Work: &recording.MarkWork{Background: markTime - 70_000}})
			threads := recording.Slices{{Start: at, End: at.Add(markTime), CPU: 1, Thread: 2}}
			batch = batch[:0]
			for ms := at; ms < at.Add(cycleEvery); ms += 1e6 {
				busy := recording.Slice{Start: ms, End: ms + recording.Time(r.IntN(1e6)), Thread: 1}
				threads = append(threads, busy)
				for end := ms.Add(period); end <= ms+1e6; end = end.Add(period) {
					centiwatts := 300 + 10*r.NormFloat64()
					if end <= busy.End {
						centiwatts += 60
					}
					if end <= at.Add(markTime) {
						centiwatts += 50
					}
					batch = append(batch, recording.Sample{End: end, Window: period, Raw: int64(centiwatts)})
				}
			}
			w.Write(threads)
			if w.Write(batch); w.Buffered() > 1<<19 {
				check(w.Flush())
			}
		}
		w.Write(recording.Exit{At: begin.Add(fileSpan)})
		check(w.Close())
	})
}

// files measures importing and reporting.
func files() {
	writeLogs()
	writeRun("fitted.lfr", rows)
	writeRun("tenfold.lfr", 10*rows)
	importing := func(output string) figures {
		return measure("./leadfoot",
			"import", "--gctrace", "gc.log", "--power", "power.csv", "--offset", "0s", "--force", "-o", output)
	}
	importing("imported.lfr")
	arms := map[string]func() figures{
		"mawk":   func() figures { return measure("mawk", "-F,", "{ sum += $2 } END { print sum }", "power.csv") },
		"import": func() figures { return importing("again.lfr") },
	}
	for _, name := range []string{"imported", "fitted", "tenfold"} {
		arms[name] = func() figures { return measure("./leadfoot", "report", name+".lfr") }
	}
	r := interleave(fewRounds(), arms)
	mawk := r.column("mawk", "s")
	row("Import of 10 million rows against mawk", "s", r.column("import", "s"), mawk, 1)
	row("Its text report against mawk", "s", r.column("imported", "s"), mawk, 0.2)
	row("A report with CPU use to fit", "s", r.column("fitted", "s"), mawk, 0.5)
	against("That report's peak memory", "MB", r.column("fitted", "MB"), 64)
	row("The same with ten times the samples", "MB", r.column("tenfold", "MB"), r.column("fitted", "MB"), 0)
}
