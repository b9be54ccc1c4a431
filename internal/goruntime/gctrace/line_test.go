package gctrace

import (
	"errors"
	"testing"
	"time"

	"leadfoot/recording"
)

const (
	us = time.Microsecond
	ms = time.Millisecond

	modern = "gc 7 @1.204s 3%: 0.031+5.6+0.12 ms clock, 0.12+1.1/14/0+0.48 ms cpu, 8->9->4 MB, 10 MB goal, " +
		"0 MB stacks, 0 MB globals, 4 P"
)

func TestParse(t *testing.T) {
	want := Line{
		Number: 7, At: 1204 * ms, SweepTermination: 31 * us, Mark: 5600 * us, MarkTermination: 120 * us,
		Work:  recording.MarkWork{Assist: 1100 * us, Background: 14 * ms},
		Heap:  recording.Heap{StartBytes: 8 << 20, EndBytes: 9 << 20, LiveBytes: 4 << 20, GoalBytes: 10 << 20},
		Procs: 4,
	}
	for _, text := range []string{
		modern,
		modern + " \r\n",
		"gc 7 @1.204s 3% (checking for goroutine leaks): 0.031+5.6+0.12 ms clock, 0.12+1.1/14/0+0.48 ms cpu, " +
			"8->9->4 MB, 10 MB goal, 4 P",
		"gc 7 @1.204s 3%: 0.031+2.0+0.10+3.5+0.12 ms clock, 0.12+2.0+0+1.1/12/0+0.48 ms cpu, 8->9->4 MB, " +
			"10 MB goal, 4 P",
	} {
		got, err := Parse(text)
		got.inParts, got.markParts = false, want.markParts
		if err != nil || got != want {
			t.Errorf("Parse(%q) = %+v, %v", text, got, err)
		}
	}
	if l, err := Parse(modern + " (forced)"); err != nil || !l.Forced {
		t.Errorf("forced: %+v, %v", l, err)
	}
	off, err := Parse("gc 1 @0.001s 0%: 0+0+0 ms clock, 0+0/0/0+0 ms cpu, 0->0->0 MB, 17592186044415 MB goal, 1 P")
	if err != nil || off.Heap.GoalBytes < 1<<62 {
		t.Errorf("collector off: %+v, %v", off, err)
	}
	for cut := range len(modern) {
		if _, err := Parse(modern[:cut]); err == nil {
			t.Errorf("accepted %q", modern[:cut])
		}
	}
	if _, err := Parse("gc12(4): 1+0+900+20 us, 2 -> 4 MB, 77 (90-13) objects"); !errors.Is(err, ErrLegacy) {
		t.Errorf("Go 1.4: %v", err)
	}
}

func TestCycleAndAgrees(t *testing.T) {
	l, err := Parse(modern)
	if err != nil {
		t.Fatal(err)
	}
	c := l.Cycle(1000)
	if c.SweepTermination.Sub(1000) != 1204500*us || c.MarkTermination.Sub(c.Mark) != 5650*us || !l.Agrees(c) {
		t.Errorf("Cycle = %+v", c)
	}
	for mark, want := range map[time.Duration]bool{
		5600*us - 1: false, 5600 * us: true, 5700*us - 1: true, 5700 * us: false,
	} {
		c.MarkTermination = c.Mark.Add(mark)
		c.End = c.MarkTermination.Add(129 * us)
		if l.Agrees(c) != want {
			t.Errorf("Agrees with a mark phase of %v = %v", mark, !want)
		}
	}
}
