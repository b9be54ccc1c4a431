package analysis_test

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/analysis/internal/synthetic"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

func between(t *testing.T, from, to string) (s analysis.Stretch) {
	t.Helper()
	for bound, text := range map[**analysis.Bound]string{&s.From: from, &s.To: to} {
		var err error
		if *bound, err = analysis.ParseBound(text); text != "" && err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func summarizePieces(t *testing.T, dir string, s analysis.Stretch) *analysis.Report {
	t.Helper()
	pieces, err := analysis.OpenPieces(dir)
	if err != nil || pieces == nil {
		t.Fatal(pieces, err)
	}
	t.Cleanup(func() { _ = pieces.Close() })
	r, err := pieces.Summarize(s)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// listedCycles returns the cycles in a report's JSON.
func listedCycles(t *testing.T, r *analysis.Report) []analysis.Cycle {
	t.Helper()
	var text strings.Builder
	var parsed struct{ Cycles []analysis.Cycle }
	if err := r.WriteJSON(&text); err != nil || json.Unmarshal([]byte(text.String()), &parsed) != nil {
		t.Fatal(err, text.String())
	}
	return parsed.Cycles
}

func TestPiecesAgreeWithTheCounter(t *testing.T) {
	m := newMonitor(t, 40_000)
	h, events := arrivals(t, service(200))
	first := m.end(t, m.follow(t, h, events, morning))

	// The service restarts a minute later. Its meter is away for 4 s, and it is still running.
	away := func(a arrival) bool {
		_, samples := a.event.(recording.Samples)
		return samples && a.at > synthetic.Start+5e9 && a.at < synthetic.Start+9e9
	}
	end := m.follow(t, h, slices.DeleteFunc(events, away), morning.Add(time.Minute))
	if running := summarizePieces(t, m.dir, analysis.Stretch{}); warning.Has(running.Warnings, warning.CutShort) {
		t.Errorf("the newest piece is not finished, which is no fault: %v", running.Warnings)
	}
	still := m.seen[len(m.seen)-int(end.Sub(synthetic.Start)/time.Second):][6:9]
	if a, b := still[0], still[2]; a.EnergyJ != b.EnergyJ || a.GCCostJ != b.GCCostJ || a.Cycles == b.Cycles {
		t.Errorf("while the meter is away, the totals are %+v", still)
	}
	got := m.end(t, end)

	r := summarizePieces(t, m.dir, analysis.Stretch{})
	within(t, "the counter's energy", got.EnergyJ, *r.EnergyJ, 1e-6)
	within(t, "the counter's cost", got.GCCostJ, r.GCCost.EnergyJ, 0.002)
	within(t, "the time without readings", *r.GapS, 4, 0.05)
	within(t, "the energy", *r.EnergyJ, first.EnergyJ*(2-8/r.DurationS), 0.005)
	cycles := listedCycles(t, r)
	if len(cycles) != 400 || got.Cycles != 400 || r.Stretch.Pieces != int(m.pieces) || cycles[200].StartS < 60 {
		t.Fatalf("%d cycles are listed and %d counted, in %+v", len(cycles), got.Cycles, r.Stretch)
	}
	if !warning.Has(r.Warnings, warning.PowerGaps) || !warning.Has(r.Warnings, warning.NotRecorded) {
		t.Errorf("the warnings are %v", r.Warnings)
	}
	for _, write := range []func(io.Writer) error{r.WriteHTML, r.WritePerfetto, r.WriteCSV} {
		if err := write(io.Discard); err != nil {
			t.Error(err)
		}
	}
	for _, to := range []string{"30s", "2026-03-14T09:00:30Z", "09:00:30Z"} {
		early := summarizePieces(t, m.dir, between(t, "", to))
		within(t, "the cost up to "+to, early.GCCost.EnergyJ, first.GCCostJ, 0.002)
	}

	names, _ := filepath.Glob(filepath.Join(m.dir, "piece-*"))
	if os.Remove(names[0]) != nil || os.WriteFile(names[2], []byte("no recording"), 0o600) != nil {
		t.Fatal("the pieces cannot be changed")
	}
	r = summarizePieces(t, m.dir, analysis.Stretch{})
	if r.Stretch.Pieces != len(names)-2 || !warning.Has(r.Warnings, warning.RecordingDamaged) {
		t.Errorf("of %d pieces, %d were read, with the warnings %v", len(names), r.Stretch.Pieces, r.Warnings)
	}
}

func TestStretchesAddUp(t *testing.T) {
	run := synthetic.Usual()
	run.Edit = editing(func(h recording.Header) recording.Event {
		h.Created, h.CreatedAt = morning, synthetic.Start
		return h
	})
	f := run.Record(t)
	summarize := func(from, to string) *analysis.Report {
		r, err := analysis.Summarize(f, between(t, from, to))
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	whole := summarize("", "")
	crossing := whole.Cycles[10]
	edge := time.Duration((crossing.StartS + crossing.DurationS/2) * 1e9)
	early, late := summarize("", edge.String()), summarize(morning.Add(edge).Format(time.RFC3339Nano), "")
	within(t, "the sum of the costs", early.GCCost.EnergyJ+late.GCCost.EnergyJ, whole.GCCost.EnergyJ, 1e-9)
	within(t, "the sum of the energies", *early.EnergyJ+*late.EnergyJ, *whole.EnergyJ, 1e-3)
	got, want := late.Cycles[0].StartS, whole.Cycles[11].StartS
	if got != want || late.Stretch.FromS != edge.Seconds() {
		t.Errorf("in %+v the first cycle starts at %v s, want %v s", late.Stretch, got, want)
	}
	for want, s := range map[string]analysis.Stretch{
		"does not end after it starts": between(t, "2s", "1s"), "later time": between(t, "", "0s"),
		"no part of the run": between(t, "2026-03-15", ""),
	} {
		if _, err := analysis.Summarize(f, s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want one with %q", err, want)
		}
	}
}
