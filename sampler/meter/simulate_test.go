package meter

import (
	"math"
	"testing"
	"time"

	"leadfoot/recording"
)

// events is a sink that sorts what it is given.
type events struct {
	samples  recording.Samples
	gaps     []recording.Gap
	warnings []recording.Warning
	clock    recording.MeterClock
}

func (e *events) Write(event recording.Event) {
	switch event := event.(type) {
	case recording.Samples:
		e.samples = append(e.samples, event...)
	case recording.Gap:
		e.gaps = append(e.gaps, event)
	case recording.MeterClock:
		e.clock = event
	case recording.Warning:
		e.warnings = append(e.warnings, event)
	}
}

// spyLoad draws a steady current and keeps the windows that it is asked about.
type spyLoad struct {
	amps float64
	ends []recording.Time
}

func (l *spyLoad) MeanAmps(_, to recording.Time) float64 {
	l.ends = append(l.ends, to)
	return l.amps
}

const simStart = recording.Time(time.Second)

type meanAmps interface {
	MeanAmps(from, to recording.Time) float64
}

func simulate(tb testing.TB, o SimOptions, load meanAmps, d time.Duration) (recording.Meter, *events) {
	tb.Helper()
	o.Start, o.Volts = simStart, 5.1
	m, err := Simulate(o, load.MeanAmps)
	if err != nil {
		tb.Fatal(err)
	}
	var got events
	if err := m.Advance(simStart.Add(d), &got); err != nil {
		tb.Fatal(err)
	}
	return m.Description(), &got
}

func TestSimulatedWindowsAreTheChips(t *testing.T) {
	var squares, stated, watts, n float64
	for seed := range uint64(300) {
		load := &spyLoad{amps: 0.8}
		about, got := simulate(t, SimOptions{Seed: seed}, load, 500*time.Millisecond)
		if len(got.gaps)+len(got.warnings) > 0 {
			t.Fatalf("seed %d: %v %v", seed, got.gaps, got.warnings)
		}
		if last := load.ends[len(load.ends)-1]; last > simStart.Add(500*time.Millisecond) {
			t.Fatalf("seed %d: the load was asked about the future", seed)
		}
		// The first conversions may have begun before the start.
		skipped := len(load.ends) - len(got.samples)
		if skipped < 0 || skipped > 3 {
			t.Fatalf("seed %d: %d samples of %d conversions", seed, len(got.samples), len(load.ends))
		}
		next := 0
		for _, s := range got.samples {
			end := s.End.Add(-about.Lag)
			for next < 3 && end.Sub(load.ends[next]) > about.Period/2 {
				next++
			}
			off := end.Sub(load.ends[next])
			if off.Abs() > about.Period/6 {
				t.Fatalf("seed %d: conversion %d is placed %v from its window", seed, next, off)
			}
			squares, stated = squares+float64(off*off), stated+float64(about.TimingError)
			watts, n = watts+about.Watts(s), n+1
			next++
		}
	}
	actual := math.Sqrt(squares / n)
	t.Logf("timing error %.1f µs, stated %.1f µs", actual/1e3, stated/n/1e3)
	if actual > stated/n || actual < stated/n/3 {
		t.Errorf("the timing error is %.0f ns, but %.0f ns is stated", actual, stated/n)
	}
	if mean := watts / n; math.Abs(mean-0.8*5.1) > 0.002 {
		t.Errorf("mean power %v W, want 4.08", mean)
	}
}

func TestUncalibratedSensorWarnsAndStaysInItsBounds(t *testing.T) {
	for seed := range uint64(20) {
		about, got := simulate(t, SimOptions{Seed: seed, Uncalibrated: true, NoiseW: 0.01}, &spyLoad{amps: 1},
			100*time.Millisecond)
		if len(got.warnings) != 1 || got.warnings[0].Code != "meter_uncalibrated" || about.Calibrated {
			t.Fatalf("warnings: %v", got.warnings)
		}
		if w := about.Watts(got.samples[10]); math.Abs(w-5.1) > 0.05+about.OffsetErrorW+5.1*about.GainError {
			t.Errorf("seed %d: read %v W of 5.1", seed, w)
		}
	}
}

func BenchmarkSimulateOneSecond(b *testing.B) {
	for seed := uint64(0); b.Loop(); seed++ {
		simulate(b, SimOptions{Seed: seed}, &spyLoad{amps: 0.8}, time.Second)
	}
}
