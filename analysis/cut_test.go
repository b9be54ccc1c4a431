package analysis_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/analysis/internal/synthetic"
	"leadfoot/recording"
)

const blockHeaderSize = 14

func splitBlocks(data []byte) (blocks [][]byte) {
	for len(data) > 0 {
		size := blockHeaderSize + int(binary.LittleEndian.Uint32(data[6:]))
		blocks, data = append(blocks, data[:size]), data[size:]
	}
	return blocks
}

// knownAt returns when an observer can write an event.
func knownAt(e recording.Event) recording.Time {
	switch e := e.(type) {
	case recording.Cycle:
		return e.End
	case recording.Sweep:
		return e.End
	case recording.Slices:
		return e[0].End
	case recording.Samples:
		return e[len(e)-1].End
	case recording.Idle:
		return e.End
	case recording.Exit:
		return e.At
	}
	return synthetic.Start
}

// flushes returns the start of a run's file, and the blocks of each flush, as
// if the run were recorded live.
func flushes(t *testing.T, run synthetic.Run, every time.Duration) (start []byte, all [][][]byte) {
	t.Helper()
	var events []recording.Event
	run.Edit = func(e recording.Event) recording.Event {
		if s, ok := e.(recording.Samples); ok {
			e = slices.Clone(s)
		}
		events = append(events, e)
		return e
	}
	run.Bytes(t)
	var out bytes.Buffer
	w, err := recording.NewWriter(&out, events[0].(recording.Header))
	if err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil { // From here on only the test flushes.
		t.Fatal(err)
	}
	start, events = slices.Clone(out.Bytes()), events[1:]
	slices.SortStableFunc(events, func(a, b recording.Event) int { return cmp.Compare(knownAt(a), knownAt(b)) })
	for due := synthetic.Start.Add(every); len(events) > 0; due = due.Add(every) {
		for ; len(events) > 0 && knownAt(events[0]) < due; events = events[1:] {
			w.Write(events[0])
		}
		out.Reset()
		if err := w.Flush(); err != nil {
			t.Fatal(err)
		}
		all = append(all, splitBlocks(slices.Clone(out.Bytes())))
	}
	return start, all
}

func analyzeBytes(t *testing.T, data []byte) *analysis.Report {
	t.Helper()
	f, err := recording.NewFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	r, err := analysis.Analyze(f)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// A cut within a block loses that block, so the ends of blocks stand for every byte.
func TestACutRecordingIsRightForThePartThatItHolds(t *testing.T) {
	run := synthetic.Usual()
	run.NoiseW = 0.01
	whole := analyze(t, run)
	fallingKind := func(a, b []byte) int { return cmp.Compare(b[4], a[4]) }
	for _, every := range []time.Duration{400 * time.Millisecond, time.Hour} {
		for _, earlierRelease := range []bool{false, true} {
			data, all := flushes(t, run, every)
			var durations []float64
			for _, blocks := range all {
				if earlierRelease {
					slices.SortStableFunc(blocks, fallingKind)
				}
				for _, block := range blocks {
					checkPart(t, run, whole, analyzeBytes(t, data))
					data = append(data, block...)
					r := analyzeBytes(t, data[:len(data)-3])
					checkPart(t, run, whole, r)
					durations = append(durations, r.DurationS)
				}
			}
			near(t, "the run without the file's last bytes", &durations[len(durations)-1], whole.DurationS, 0.001)
			if len(durations) < 7 {
				t.Errorf("only %d cuts", len(durations))
			}
		}
	}
}

// checkPart checks the report of a part of a run that begins with its start.
func checkPart(t *testing.T, run synthetic.Run, whole, r *analysis.Report) {
	t.Helper()
	if r.ExitStatus == nil {
		wantMessage(t, r, "cut_short", "the figures cover only that much")
	}
	run.Cycles = 0
	for _, c := range whole.Cycles {
		if c.StartS < r.DurationS-1e-9 {
			run.Cycles++
		}
	}
	// Without its Program, a recording does not say that cycles were observed.
	if r.DurationS > whole.DurationS || len(r.Cycles) != run.Cycles && r.DuringGC.DurationS != nil {
		t.Fatalf("%d cycles in %v s, want %d in at most %v s", len(r.Cycles), r.DurationS, run.Cycles, whole.DurationS)
	}
	run.Cycles = len(r.Cycles)
	if ci, want := r.CollectorCIJ, run.CollectorJ()*float64(run.Cycles); ci != nil && (want < ci[0] || want > ci[1]) {
		t.Errorf("the collector caused %v J in %v s, which is not in %v", want, r.DurationS, *ci)
	}
	if r.DuringGC.EnergyJ != nil {
		near(t, "energy during GC", r.DuringGC.EnergyJ, run.CycleJ()*float64(run.Cycles), 0.01)
	}
	if r.EnergyJ != nil && r.DuringGC.DurationS != nil {
		near(t, "energy", r.EnergyJ, run.TotalJ(r.DurationS), 0.01)
	}
	if r.Split != nil && math.Abs(r.Split.OtherJ) > 0.01**r.EnergyJ {
		t.Errorf("the split of %v s leaves %v J over", r.DurationS, r.Split.OtherJ)
	}
}

func TestARecordingCutBeforeItsFirstCycleClaimsNothing(t *testing.T) {
	data, all := flushes(t, synthetic.Usual(), 10*time.Millisecond)
	for _, block := range slices.Concat(all[:3]...) {
		r := analyzeBytes(t, data)
		err := r.WritePlot(io.Discard, analysis.PlotOptions{})
		if err != nil && !strings.Contains(err.Error(), "lacks") {
			t.Errorf("its plot fails for a wrong reason: %v", err)
		}
		text := textOf(t, r, analysis.TextOptions{})
		if data = append(data, block...); !strings.HasPrefix(text, "The recording stops before any collection") {
			t.Fatal(text)
		}
		for _, wrong := range []string{"no collection", "cost nothing", "Whole run", "check the meter"} {
			if strings.Contains(text, wrong) {
				t.Errorf("it says %q:\n%s", wrong, text)
			}
		}
	}
}
