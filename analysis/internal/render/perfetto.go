package render

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"strconv"
	"time"

	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
	"leadfoot/recording"
)

// tracePoints is the most points of a counter, which keeps a trace within what
// a browser opens.
const tracePoints = 500_000

// The trace's rows, which the format calls threads.
const (
	rowCycles = 1 + iota
	rowSweep
	rowMeter
	// rowProcesses is the first of two rows for each process, in a run that has several.
	rowProcesses
)

// A traceEvent is an event of the Chrome trace format.
type traceEvent struct {
	Name     string      `json:"name"`
	Phase    string      `json:"ph"`
	Process  int         `json:"pid"`
	Row      int         `json:"tid,omitempty"`
	At       json.Number `json:"ts,omitempty"`
	Duration json.Number `json:"dur,omitempty"`
	Args     traceArgs   `json:"args,omitzero"`
}

type traceArgs struct {
	Name       string   `json:"name,omitempty"`
	Value      *float64 `json:"value,omitempty"`
	Number     int64    `json:"number,omitempty"`
	EnergyJ    *float64 `json:"energy_j,omitempty"`
	CollectorJ *float64 `json:"collector_j,omitempty"`
	GCCostJ    *float64 `json:"gc_cost_j,omitempty"`
	CPUS       *float64 `json:"cpu_s,omitempty"`
	Resolved   *bool    `json:"resolved,omitempty"`
}

// A traceWriter streams events. It keeps its first error.
type traceWriter struct {
	out       *bufio.Writer
	origin    recording.Time
	separator string
	err       error
}

// microseconds is exact to the nanosecond, so that slices nest.
func microseconds(d time.Duration) json.Number {
	return json.Number(strconv.FormatFloat(float64(d)/1e3, 'f', -1, 64))
}

// write adds an event to the list. Only the first event has no comma before it.
func (t *traceWriter) write(e traceEvent) {
	e.Process = 1
	line, err := json.Marshal(e)
	_, _ = t.out.WriteString(t.separator) // Flush reports a failure.
	_, _ = t.out.Write(plaintext.EscapeJSON(line))
	t.separator, t.err = ",\n", cmp.Or(t.err, err)
}

func (t *traceWriter) nameRow(row int, name string) {
	t.write(traceEvent{Name: "thread_name", Phase: "M", Row: row, Args: traceArgs{Name: name}})
}

func (t *traceWriter) slice(row int, name string, start, end recording.Time, args traceArgs) {
	start = max(start, t.origin)
	t.write(traceEvent{Name: name, Phase: "X", Row: row, At: microseconds(start.Sub(t.origin)),
		Duration: microseconds(max(0, end.Sub(start))), Args: args})
}

// counter writes a series, and marks its holes on the meter's row, since a
// counter cannot have any. A bin of several values gives its two extremes.
func (t *traceWriter) counter(s result.Series, unit string) {
	name := plaintext.Terminal(s.Name) + " (" + unit + ")"
	if s.Bin > 0 {
		name += ", minimum and maximum of each " + figure.Seconds(s.Bin.Seconds())
	}
	value := func(at recording.Time, x float64) {
		t.write(traceEvent{Name: name, Phase: "C", At: microseconds(at.Sub(t.origin)), Args: traceArgs{Value: &x}})
	}
	for i := 0; i+1 < len(s.Points); i++ {
		p, end := s.Points[i], s.Points[i+1].At
		if !p.Known() {
			t.slice(rowMeter, "no readings", p.At, end, traceArgs{})
		} else if value(p.At, p.Low); p.High != p.Low {
			value(p.At+(end-p.At)/2, p.High)
		}
	}
}

// WritePerfetto writes a trace in the Chrome JSON format, which Perfetto opens:
// cycles and their phases as slices, and power, frequency, temperature, the
// heap and metrics as counters. It reads the recording again.
func (r *Run) WritePerfetto(w io.Writer) error {
	about, err := json.Marshal(struct {
		Source   recording.Source    `json:"source"`
		Rail     *string             `json:"rail"`
		Warnings []recording.Warning `json:"warnings"`
	}{r.Source, r.Rail, r.Warnings})
	if err != nil {
		return err
	}

	t := &traceWriter{out: bufio.NewWriter(w), origin: r.Origin.Window.Origin()}
	fmt.Fprintf(t.out, `{"displayTimeUnit":"ms","otherData":%s,"traceEvents":[`+"\n", plaintext.EscapeJSON(about))
	t.write(traceEvent{Name: "process_name", Phase: "M", Args: traceArgs{Name: r.provenance() + ": " + r.subject()}})
	for i, name := range []string{"GC", "sweep", "meter"} {
		if row := rowCycles + i; row == rowMeter || r.hasRow(row) {
			t.nameRow(row, name)
		}
	}
	if err := r.traceCycles(t); err != nil {
		return err
	}
	q := r.query(tracePoints, tracePoints)
	q.Drain = func(some result.Timeline) { r.traceCounters(t, some) }
	timelines, err := r.Series.Read(q)
	if err != nil {
		return err
	}
	all, readings := timelines[0], timelines[0].Power
	r.traceCounters(t, all)
	// A counter would seem to hold its last value to the end.
	if n := len(readings.Points); n > 0 && readings.Points[n-1].At < r.Origin.Window.End {
		t.slice(rowMeter, "no readings", readings.Points[n-1].At, r.Origin.Window.End, traceArgs{})
	}
	for i, m := range r.Metrics {
		t.counter(all.Metrics[i], plaintext.Terminal(m.Units))
	}
	_, _ = t.out.WriteString("\n]}\n") // Flush reports a failure.
	return cmp.Or(t.err, t.out.Flush())
}

func (r *Run) traceCounters(t *traceWriter, some result.Timeline) {
	r.nameHeap(some)
	t.counter(some.Power, "W")
	for _, s := range some.Clocks {
		s.Name = "frequency of " + s.Name
		t.counter(s, "MHz")
	}
	t.counter(some.Temperature, "°C")
	for _, s := range some.Heap {
		t.counter(s, "MB")
	}
}

// hasRow reports whether the run has one row for all its cycles, or one for all its sweeps.
func (r *Run) hasRow(row int) bool {
	return !r.severalProcesses() && (row != rowSweep || !r.Origin.Runtime().OnlyPauses)
}

// nameProcessRows names a row for the cycles of each process that has any, and returns these rows by
// PID. The row after each is for its sweeps. Slices of one row may not overlap.
func (r *Run) nameProcessRows(t *traceWriter) map[int]int {
	rows := map[int]int{}
	for _, p := range r.Processes {
		if r.severalProcesses() && p.PID != nil && p.Cycles > 0 && rows[*p.PID] == 0 {
			row := rowProcesses + 2*len(rows)
			name := fmt.Sprintf("%s (%d)", plaintext.Terminal(path.Base(p.Program)), *p.PID)
			rows[*p.PID] = row
			t.nameRow(row, "GC of "+name)
			if r.Phases.Mark.DurationS != nil {
				t.nameRow(row+1, "sweep of "+name)
			}
		}
	}
	return rows
}

func (r *Run) traceCycles(t *traceWriter) error {
	known := func(joules *float64, resolved *bool) traceArgs {
		if joules == nil {
			return traceArgs{}
		}
		return traceArgs{EnergyJ: joules, Resolved: resolved}
	}
	// The rounded times of gctrace can make cycles overlap, which slices may not.
	rows, last := r.nameProcessRows(t), map[int]recording.Time{}
	for c, err := range r.EachCycle() {
		if err != nil {
			return err
		}
		edges := c.Edges
		row := cmp.Or(rows[c.ProcessID()], rowCycles)
		for p := range 4 {
			edges[p] = max(edges[p], last[row])
		}
		last[row] = edges[3]
		args := known(c.EnergyJ, &c.Resolved)
		args.Number, args.CollectorJ, args.GCCostJ, args.CPUS = c.Number, c.CollectorJ, c.GCCostJ, c.CPUS
		t.slice(row, "GC cycle", edges[0], edges[3], args)
		if c.Kind != "" {
			t.slice(row, kindText(c.Kind)+" pause", edges[0], edges[3], known(c.EnergyJ, &c.Resolved))
			continue
		}
		for p, s := range c.Phases.All() {
			if p < 3 {
				t.slice(row, result.PhaseNames[p], edges[p], edges[p+1], known(s.EnergyJ, &s.Resolved))
			} else if edges[4] != 0 {
				t.slice(row+rowSweep-rowCycles, result.PhaseNames[p], edges[3], edges[4], known(s.EnergyJ, &s.Resolved))
			}
		}
	}
	return nil
}
