package main

import (
	"fmt"
	"log"
	"math"
	"slices"
	"time"

	"leadfoot/recording"
)

// An accounting says what a recording holds and what it lacks.
type accounting struct {
	cycles, missed int64
	samples        int64
	// lostSamples is how many periods lie between samples, and marked how many of
	// those the recording owns up to as gaps.
	lostSamples, marked float64
}

func account(path string) (a accounting) {
	f, err := recording.Open(path)
	check(err)
	defer func() { check(f.Close()) }()
	for _, err := range recording.Events[recording.Cycle](f) {
		check(err)
		a.cycles++
	}
	for m, err := range recording.Events[recording.Missed](f) {
		check(err)
		a.missed += m.Count
	}
	period := float64(f.Header.Meter.Period)
	var first, last recording.Time
	for batch, err := range recording.Events[recording.Samples](f) {
		check(err)
		for _, s := range batch {
			if last == 0 {
				first = s.End
			} else {
				a.lostSamples += max(0, math.Round(float64(s.End-last)/period)-1)
			}
			a.samples, last = a.samples+1, s.End
		}
	}
	for g, err := range recording.Events[recording.Gap](f) {
		check(err)
		a.marked += max(0, math.Round(float64(min(g.End, last)-max(g.Start, first))/period))
	}
	return a
}

func soak(span time.Duration) {
	const looks = 20
	device, path := start("", "./fakemeter", "powersensor3")
	b, _ := start("ready", append(leadfootRun("--meter", "powersensor3:dev="+path), "./churn", "-stdin")...)
	r := results{}
	for i := range looks {
		time.Sleep(span / looks)
		f := usage(family(b.Process.Pid))
		r["soak"] = append(r["soak"], f)
		fmt.Printf("%8v  %5.1f MB  %3.0f descriptors  %6.1f s of CPU\n",
			span/looks*time.Duration(i+1), f["peak MB"], f["descriptors"], f["cpu"])
	}
	numGC := int64(b.finish()["numgc"])
	device.finish()
	a := account("run.lfr")
	fmt.Printf("%d cycles recorded and %d missed, of %d\n%d samples recorded, %.0f lost and %.0f marked as gaps\n",
		a.cycles, a.missed, numGC, a.samples, a.lostSamples, a.marked)

	// Buffers and the heap reach their size in the first quarter.
	memory, descriptors := r.column("soak", "peak MB")[looks/4:], r.column("soak", "descriptors")
	switch {
	case memory[len(memory)-1] > 1.1*memory[0]:
		log.Fatal("FAIL: memory grew by more than a tenth after the first quarter")
	// A look may catch one or two files that are open for a moment.
	case slices.Max(descriptors) > slices.Min(descriptors)+2:
		log.Fatal("FAIL: the number of descriptors changed")
	case a.cycles+a.missed != numGC:
		log.Fatal("FAIL: cycles are unaccounted for")
	case a.lostSamples > a.marked || float64(a.samples)+a.marked < 0.999*20_000*span.Seconds():
		log.Fatal("FAIL: samples are unaccounted for")
	}
	fmt.Println("PASS")
}
