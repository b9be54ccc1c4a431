//go:build ignore

// Trim copies the cycles and the CPU use of the recording that it is given to
// standard output, without anything that describes the machine.
package main

import (
	"log"
	"os"
	"time"

	"leadfoot/harness/internal/sim/simtest"
	"leadfoot/recording"
)

func main() {
	f, err := recording.Open(os.Args[1])
	check(err)
	w, err := recording.NewWriter(os.Stdout, recording.Header{Source: recording.NoSource})
	check(err)
	program, _, err := recording.Last[recording.Program](f)
	check(err)
	move := func(instants ...*recording.Time) {
		for _, t := range instants {
			*t = simtest.Start.Add(max(0, t.Sub(program.Start).Round(time.Microsecond)))
		}
	}
	for c, err := range recording.Events[recording.Cycle](f) {
		check(err)
		move(&c.SweepTermination, &c.Mark, &c.MarkTermination, &c.End)
		w.Write(c)
	}
	for batch, err := range recording.Events[recording.Slices](f) {
		check(err)
		for i := range batch {
			move(&batch[i].Start, &batch[i].End)
			batch[i].Thread -= int32(program.PID)
		}
		w.Write(batch)
	}
	for l, err := range recording.Events[recording.Load](f) {
		check(err)
		move(&l.Start, &l.End)
		w.Write(l)
	}
	exit, _, err := recording.Last[recording.Exit](f)
	check(err)
	move(&exit.At)
	w.Write(recording.Exit{At: exit.At})
	check(w.Close())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
