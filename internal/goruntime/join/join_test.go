package join

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"leadfoot/recording"
)

const (
	ms     = time.Millisecond
	origin = recording.Time(time.Hour)
)

type program struct {
	readable, shared, exited bool
	finished                 int64
}

func (p *program) Progress() (recording.Time, int64, bool) {
	if !p.readable {
		return 0, 0, false
	}
	return origin, p.finished, true
}
func (p *program) Running() bool      { return !p.exited }
func (p *program) SharesStderr() bool { return p.shared }

// log notes cycles as "NUMBER@START_MS/PROCS".
type log struct {
	entries []string
	cycles  []recording.Cycle
}

func (l *log) Write(e recording.Event) {
	switch e := e.(type) {
	case recording.Cycle:
		l.cycles = append(l.cycles, e)
		l.entries = append(l.entries, fmt.Sprintf("%d@%d/%d",
			e.Number, e.SweepTermination.Sub(origin).Round(10*ms)/ms, e.Procs))
	case recording.Missed:
		l.entries = append(l.entries, fmt.Sprintf("missed %d+%d", e.First, e.Count))
	case recording.Warning:
		l.entries = append(l.entries, e.Code)
	}
}

func (l *log) check(t *testing.T, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, l.entries); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// cycle is what line prints.
func cycle(number int64, at time.Duration) recording.Cycle {
	start := origin.Add(at + 300*time.Microsecond)
	return recording.Cycle{Number: number, SweepTermination: start, Mark: start + 50_400, MarkTermination: start +
		4_080_400, End: start + 4_100_900}
}

// line delivers a line of a process with the given number of Ps, whose runtime
// started at born after the program's.
func line(j Joiner, number int64, at, born time.Duration, procs int) {
	j.Line(fmt.Sprintf("gc %d @%.3fs 3%%: 0.050+4.0+0.020 ms clock, 0.10+1.0/2.0/0.50+0.040 ms cpu, 4->5->2 MB, "+
		"5 MB goal, 0 MB stacks, 0 MB globals, %d P",
		number, at.Seconds(), procs), origin.Add(born+at+5*ms))
}

func TestStampsTakeDetailsFromTheirOwnLines(t *testing.T) {
	var out log
	s := NewStamps(&program{readable: true, shared: true, finished: 2}, &out)
	line(s, 1, 10*ms, 60*ms, 8)
	s.Write(cycle(1, 100*ms))
	if held := s.Advance(origin.Add(110 * ms)); held != cycle(1, 100*ms).SweepTermination {
		t.Errorf("settled at %v while a cycle waits for its line", held.Sub(origin))
	}
	line(s, 1, 100*ms, 0, 2)
	s.Write(cycle(2, 200*ms))
	s.Advance(origin.Add(time.Second))
	out.check(t, "1@100/2", "2@200/0")
	s.Close()
	out.check(t, "1@100/2", "2@200/0", "other_go_processes")
	if c := out.cycles[0]; c.Heap.LiveBytes != 2<<20 || c.End != cycle(1, 100*ms).End {
		t.Errorf("joined cycle: %+v, heap %+v", c, c.Heap)
	}
}

func TestLinesStandInForMissedCycles(t *testing.T) {
	var out log
	s := NewStamps(&program{readable: true, finished: 4}, &out)
	for _, n := range []int64{1, 2, 4, 5} {
		line(s, n, time.Duration(n)*100*ms, 0, 2)
	}
	s.Write(cycle(1, 100*ms))
	s.Write(recording.Missed{First: 2, Count: 2})
	s.Write(cycle(4, 400*ms))
	s.Close()
	out.check(t, "1@100/2", "2@200/2", "missed 3+1", "4@400/2", "5@500/2", "cycles_from_gctrace")
}

func TestDisagreementIsReported(t *testing.T) {
	var out log
	s := NewStamps(&program{readable: true, finished: 1}, &out)
	wrong := cycle(1, 100*ms)
	wrong.End += 5000
	s.Write(wrong)
	line(s, 1, 100*ms, 0, 2)
	s.Close()
	out.check(t, "1@100/2", "gctrace_disagrees")
}

func TestLinesOfChildrenAreLeftOut(t *testing.T) {
	for _, readable := range []bool{false, true} {
		var out log
		p := &program{readable: readable, shared: true}
		l := NewLines(p, origin.Add(-2*ms), &out)
		line(l, 1, 10*ms, 50*ms, 8)
		line(l, 2, 20*ms, 50*ms, 8)
		l.Advance(origin.Add(time.Second))
		for n := range int64(3) {
			p.finished++
			at := time.Second + time.Duration(n)*100*ms
			line(l, n+3, at-60*ms, 50*ms, 8)
			line(l, n+1, at, 0, 2)
		}
		l.Close()
		out.check(t, "1@1000/2", "2@1100/2", "3@1200/2", "other_go_processes")
	}
}

func TestAChildBornAtOnceIsNotTakenForAQuietParent(t *testing.T) {
	var out log
	l := NewLines(&program{readable: true, shared: true}, origin, &out)
	line(l, 1, 10*ms, 3*ms, 8)
	l.Close()
	out.check(t, "other_go_processes")
}

func TestLateAndLostLinesOfALoneProgram(t *testing.T) {
	var out log
	l := NewLines(&program{}, origin, &out)
	line(l, 1, 100*ms, 80*ms, 2)
	line(l, 3, 300*ms, 0, 2)
	l.Line("gc 4 @0.4s in a new form", origin.Add(time.Second))
	line(l, 5, 500*ms, 0, 2)
	l.Line("gc 6 @0.600s 3%: 0.05", origin.Add(time.Second))
	l.Close()
	out.check(t, "1@100/2", "missed 2+1", "3@300/2", "missed 4+1", "5@500/2", "missed 6+1", "gctrace_unreadable")
}

func TestCyclesFromLinesStayBetweenTheirNeighbours(t *testing.T) {
	// Cycles follow each other far more closely than a line can say.
	for _, period := range []time.Duration{4105 * time.Microsecond, 4200 * time.Microsecond, 4400 * time.Microsecond} {
		var out log
		s := NewStamps(&program{readable: true, finished: 100}, &out)
		for n := range int64(100) {
			c := cycle(n+1, time.Duration(n)*period)
			line(s, n+1, c.SweepTermination.Sub(origin).Truncate(ms), 0, 2)
			if n%3 == 0 {
				s.Write(c)
			}
		}
		s.Close()
		if len(out.cycles) != 100 {
			t.Fatalf("every %v: %v", period, out.entries)
		}
		for i, c := range out.cycles[1:] {
			if before := out.cycles[i]; c.SweepTermination < before.End || c.End.Sub(c.SweepTermination) < 4*ms {
				t.Fatalf("every %v: %+v follows %+v", period, c, before)
			}
		}
	}
}

func TestALateLineStandsInOnlyForALoneProgram(t *testing.T) {
	for shared, want := range map[bool][]string{
		false: {"1@100/2", "2@200/2", "3@300/2", "4@400/2", "cycles_from_gctrace"},
		true:  {"1@100/2", "missed 2+1", "3@300/2", "other_go_processes"},
	} {
		var out log
		s := NewStamps(&program{readable: true, shared: shared, exited: true, finished: 3}, &out)
		s.Write(cycle(1, 100*ms))
		s.Write(recording.Missed{First: 2, Count: 1})
		s.Write(cycle(3, 300*ms))
		for n := range int64(4) {
			line(s, n+1, time.Duration(n+1)*100*ms, 2*maxDelay, 2)
		}
		s.Advance(origin.Add(time.Second))
		s.Close()
		out.check(t, want...)
	}
}

func TestAnOrphansLinesAreNotThoseOfAProgramThatNeverCollected(t *testing.T) {
	var out log
	s := NewStamps(&program{readable: true}, &out)
	for n := range int64(3) {
		line(s, n+1, time.Duration(n+1)*100*ms, 2*maxDelay, 2)
	}
	s.Close()
	out.check(t, "other_go_processes")
}

func TestAnOrphanBornAtOnceShowsByRunningAheadOfTheProgram(t *testing.T) {
	var out log
	p := &program{readable: true}
	s := NewStamps(p, &out)
	line(s, 1, 100*ms, 5*ms, 2)
	s.Advance(origin.Add(150 * ms))
	line(s, 2, 200*ms, 5*ms, 2)
	p.exited = true
	s.Close()
	out.check(t, "other_go_processes")
}
