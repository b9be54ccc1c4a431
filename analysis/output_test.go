package analysis_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"image/png"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"leadfoot/analysis"
	"leadfoot/analysis/internal/synthetic"
	"leadfoot/recording"
)

func written(tb testing.TB, write func(io.Writer) error) []byte {
	tb.Helper()
	var b bytes.Buffer
	if err := write(&b); err != nil {
		tb.Fatal(err)
	}
	return b.Bytes()
}

func textOf(t *testing.T, r *analysis.Report, o analysis.TextOptions) string {
	t.Helper()
	return string(written(t, func(w io.Writer) error { return r.WriteText(w, o) }))
}

func decode[T map[string]json.RawMessage | []map[string]json.RawMessage | perfettoTrace](t *testing.T,
	text []byte) (v T) {
	t.Helper()
	if err := json.Unmarshal(text, &v); err != nil {
		t.Fatal(err)
	}
	return v
}

func TestTextFitsTheScreen(t *testing.T) {
	run := synthetic.Usual()
	run.Edit = editing(func(h recording.Header) recording.Event {
		h.Command = []string{strings.Repeat("é", 300)}
		return h
	})
	run.More = []recording.Event{recording.Warning{Code: "x", Message: strings.Repeat("word ", 25)}}
	r := analyze(t, run)
	text := textOf(t, r, analysis.TextOptions{})
	lines := strings.Split(text, "\n")
	if len(lines) > 24 || slices.ContainsFunc(lines, func(l string) bool { return utf8.RuneCountInString(l) > 80 }) {
		t.Errorf("this does not fit:\n%s", text)
	}
	if got := strings.Count(textOf(t, r, analysis.TextOptions{AllCycles: true}), "\ngc "); got != 40 {
		t.Errorf("the full list has %d cycles, want 40", got)
	}
}

func TestJSONKeepsItsContract(t *testing.T) {
	run := synthetic.Usual()
	run.Edit = func(e recording.Event) recording.Event { return meterless(without[recording.Sweep]()(e)) }
	top := decode[map[string]json.RawMessage](t, written(t, analyze(t, run).WriteJSON))
	cycle := decode[[]map[string]json.RawMessage](t, top["cycles"])[0]
	phases := decode[map[string]json.RawMessage](t, cycle["phases"])
	for _, c := range []struct {
		object map[string]json.RawMessage
		want   string
	}{
		{top, `format=1 source="none" rail=null events="ebpf" energy_j=null collector_j=null ` +
			`metrics=[] warnings=[] missed_cycles=0`},
		{cycle, `number=1 duration_s=0.0202 energy_j=null energy_ci_j=null collector_j=null ` +
			`resolved=false forced=true`},
		{decode[map[string]json.RawMessage](t, phases["sweep_termination"]), `duration_s=0.0001`},
		{decode[map[string]json.RawMessage](t, phases["mark"]), `duration_s=0.02 energy_j=null resolved=false`},
		{decode[map[string]json.RawMessage](t, phases["mark_termination"]), `duration_s=0.0001`},
		{decode[map[string]json.RawMessage](t, phases["sweep"]), `duration_s=null energy_j=null`},
	} {
		for pair := range strings.FieldsSeq(c.want) {
			if name, want, _ := strings.Cut(pair, "="); string(c.object[name]) != want {
				t.Errorf("%s is %s, want %s", name, c.object[name], want)
			}
		}
	}
}

func TestCSV(t *testing.T) {
	r := analyze(t, synthetic.Usual())
	rows, err := csv.NewReader(bytes.NewReader(written(t, r.WriteCSV))).ReadAll()
	if err != nil || len(rows) != 41 {
		t.Fatalf("%d rows: %v", len(rows), err)
	}
	c := r.Cycles[4]
	for name, want := range map[string]float64{
		"number": 5, "start_s": c.StartS, "energy_j": *c.EnergyJ, "energy_high_j": c.EnergyCIJ[1],
		"collector_j": *c.CollectorJ, "gc_cost_j": *c.GCCostJ, "cpu_s": *c.CPUS,
		"mark_energy_j": *c.Phases.Mark.EnergyJ, "sweep_duration_s": 0.01, "heap_live_bytes": 8 << 20,
	} {
		if got, err := strconv.ParseFloat(rows[5][slices.Index(rows[0], name)], 64); err != nil || got != want {
			t.Errorf("%s = %v (%v), want %v", name, got, err, want)
		}
	}
}

// markup is text that would act, were it not kept inert.
const markup = "=1+1</script><img src=x onerror=alert(1)>\x1b[2J&\uffff"

// withMarkup is a run in which every text is that.
func withMarkup() synthetic.Run {
	run := synthetic.Usual()
	run.Edit = editing(func(h recording.Header) recording.Event {
		h.Command, h.Policy, h.GCSettings = []string{markup}, markup, map[string]string{"GODEBUG": markup}
		h.Board.Name, h.Board.Model, h.Meter.Name, h.Meter.Rail, h.Meter.Spec = markup, markup, markup, markup, markup
		return h
	})
	run.More = []recording.Event{
		recording.Warning{Code: markup, Message: markup},
		recording.Gap{Start: at(0), End: at(5 * time.Millisecond), Reason: markup},
		recording.Program{Start: synthetic.Start, GoVersion: markup, Events: markup, EventsNote: markup},
	}
	return run
}

// svgText returns the text of a well-formed SVG document.
func svgText(t *testing.T, svg []byte) (text string) {
	t.Helper()
	for d := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return text
		} else if err != nil || bytes.Contains(svg, []byte("NaN")) {
			t.Fatalf("bad SVG: %v", err)
		}
		if data, ok := token.(xml.CharData); ok {
			text += string(data)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	r := analyze(t, withMarkup())
	svg := written(t, func(w io.Writer) error { return r.WritePlot(w, analysis.PlotOptions{}) })
	table, html := string(written(t, r.WriteCSV)), string(written(t, r.WriteHTML))
	if strings.Contains(textOf(t, r, analysis.TextOptions{})+table+html, "\x1b") {
		t.Error("an escape code got through")
	}
	if strings.Contains(table, ",=1") || !strings.Contains(table, ",'=1") {
		t.Error("a formula got into the CSV")
	}
	if strings.Contains(html, "<img") || !strings.Contains(html, "&lt;img") ||
		!strings.Contains(svgText(t, svg), "<img") {
		t.Error("markup was not kept as text")
	}
}

func TestPlots(t *testing.T) {
	r := analyze(t, synthetic.Usual())
	for name, axis := range map[string]string{"timeline": "Power (W)", "cycle": "cycle (ms)", "heap": "Live heap (MB)",
		"split": "Energy (J)", "cost": "with free GC"} {
		text := svgText(t, written(t, func(w io.Writer) error {
			return r.WritePlot(w, analysis.PlotOptions{Name: name})
		}))
		if !strings.Contains(text, axis) || !strings.Contains(text, "Simulated on sim:paper, board input") {
			t.Errorf("%s lacks its axis or its source: %q", name, text)
		}
	}
	image := written(t, func(w io.Writer) error {
		return r.WritePlot(w, analysis.PlotOptions{Name: "split", Format: "png"})
	})
	if c, err := png.DecodeConfig(bytes.NewReader(image)); err != nil || c.Width < 1000 {
		t.Errorf("PNG: %+v, %v", c, err)
	}
	run := synthetic.Usual()
	run.Edit = meterless
	var out bytes.Buffer
	if err := analyze(t, run).WritePlot(&out, analysis.PlotOptions{Name: "split"}); err == nil || out.Len() > 0 {
		t.Errorf("a run without a meter has a plot of its energy")
	}
}

func TestExperimentPlots(t *testing.T) {
	e := analyzeExperiment(t, experimentFolder(t, twoArms(markup), nil))
	e.Arms[1].PolicyName, e.Arms[1].PolicyKHz, e.Arms[1].Frequencies = "cap", new(900_000),
		[]analysis.FrequencyShare{{KHz: 900_000, Share: 1}}
	for name, want := range map[string]string{
		"change": "=1+1</script>", "cap": "(MHz)", "frontier": "Time change (%)", "mmu": "10 ms",
		"frequency": "900 MHz", "order": "arm's mean (%)",
	} {
		text := svgText(t, written(t, func(w io.Writer) error {
			return e.WritePlot(w, analysis.PlotOptions{Name: name})
		}))
		if !strings.Contains(text, want) || !strings.Contains(text, "Simulated on") {
			t.Errorf("%s lacks %q or its source: %q", name, want, text)
		}
	}
	if html := string(written(t, e.WriteHTML)); strings.Contains(html, "<img") || strings.Count(html, "<figure") != 6 {
		t.Error("the page has markup from an arm's name, or lacks a plot")
	}
	e.Trials, e.Arms = nil, []analysis.Arm{{Name: "baseline"}, {Name: "not run yet"}}
	if html := written(t, e.WriteHTML); bytes.Contains(html, []byte("<svg")) {
		t.Error("an experiment without runs has a plot")
	}
}

type perfettoTrace struct {
	OtherData   struct{ Source string }
	TraceEvents []struct {
		Name, Ph string
		Ts, Dur  float64
		Tid      int
		Args     struct {
			Value   float64
			EnergyJ float64 `json:"energy_j"`
		}
	}
}

func TestPerfetto(t *testing.T) {
	run := capped(t, 900_000, 0)
	run.More = append(run.More, recording.Health{At: at(0), TemperatureC: new(50.0)},
		recording.Gap{Start: at(time.Second), End: at(1010 * time.Millisecond)},
		recording.Gap{Start: at(2 * time.Second), End: at(time.Hour)})
	r := analyze(t, run)
	trace := decode[perfettoTrace](t, written(t, r.WritePerfetto))
	counts := map[string]int{}
	var watts float64
	for _, e := range trace.TraceEvents {
		if counts[e.Ph+" "+e.Name]++; e.Name == "power (W)" {
			watts += e.Args.Value
		}
		if e.Name == "GC cycle" && counts["X GC cycle"] == 3 {
			near(t, "start", &e.Ts, 1e6*r.Cycles[2].StartS, 1e-9)
			near(t, "duration", &e.Dur, 20200, 1e-9)
			near(t, "energy", &e.Args.EnergyJ, *r.Cycles[2].EnergyJ, 0)
		}
	}
	for name, want := range map[string]int{
		"X GC cycle": 40, "X mark": 40, "X sweep": 40, "X no readings": 2, "C frequency of CPUs 0-3 (MHz)": 81,
		"C temperature (°C)": 1,
	} {
		if counts[name] != want {
			t.Errorf("%d of %q, want %d", counts[name], name, want)
		}
	}
	near(t, "mean of the power counter", new(watts/float64(counts["C power (W)"])), *r.MeanPowerW, 0.002)
	if trace.OtherData.Source != "simulated" {
		t.Errorf("source is %q", trace.OtherData.Source)
	}
}

func TestMetricsAreInEveryFormat(t *testing.T) {
	r := analyze(t, synthetic.Usual())
	r.Metrics = []analysis.Metric{{Name: "parses", Focus: "all", Value: new(1234.0), Units: "calls",
		Series: []analysis.MetricStretch{{DurationS: 1, Value: 1000}, {StartS: 1, DurationS: 1, Value: 234}}}}
	for _, c := range []struct{ got, want string }{
		{textOf(t, r, analysis.TextOptions{}), "1234"},
		{string(written(t, r.WriteHTML)), "<td>parses</td>"},
		{string(written(t, r.WriteCSV)), ",rail,run parses all (calls),pid,gc_cost_j,cpu_s\n"},
		{string(written(t, r.WriteCSV)), ",board input,1234,"},
		{string(written(t, r.WritePerfetto)),
			`"parses all (calls)","ph":"C","pid":1,"ts":1000000,"args":{"value":234}`},
	} {
		if !strings.Contains(c.got, c.want) {
			t.Errorf("no %q in %.80q…", c.want, c.got)
		}
	}
	r.Cycles = nil
	if rows, err := csv.NewReader(bytes.NewReader(written(t, r.WriteCSV))).ReadAll(); err != nil || len(rows) != 2 ||
		!slices.Contains(rows[1], "1234") {
		t.Errorf("without cycles the CSV is %q: %v", rows, err)
	}
}

func TestStreamedJSONIsThatOfTheWholeReport(t *testing.T) {
	r := analyze(t, synthetic.Usual())
	for _, cycles := range []int{40, 1, 0} {
		r.Cycles = r.Cycles[:cycles]
		want, err := json.MarshalIndent(r, "", "  ")
		if got := written(t, r.WriteJSON); err != nil || string(got) != string(want)+"\n" {
			t.Errorf("with %d cycles (%v):\n%s\nwant:\n%s", cycles, err, got, want)
		}
	}
}
