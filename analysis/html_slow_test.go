//go:build slow

package analysis_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/analysis/internal/synthetic"
	"leadfoot/internal/test/browser"
	"leadfoot/recording"
)

// wantFiguresOfJSON checks each figure that names its field against the JSON:
// exactly, and as it is shown.
func wantFiguresOfJSON(t *testing.T, tab *browser.Tab, report []byte, atLeast int) {
	t.Helper()
	figures := browser.Eval[[][]string](tab, `(report => [...document.querySelectorAll("[data-field][data-v]")].map(e =>
		[e.dataset.field, e.textContent, e.dataset.v,
			String(e.dataset.field.split(".").reduce((x, key) => x[key], report))]))(`+string(report)+`)`)
	if len(figures) < atLeast {
		t.Errorf("the page has %d figures, want %d or more", len(figures), atLeast)
	}
	for _, f := range figures {
		wantFigure(t, f[0], f[1], f[2], number(t, f[3]))
	}
}

func number(t *testing.T, s string) float64 {
	t.Helper()
	x, err := strconv.ParseFloat(s, 64)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func wantFigure(t *testing.T, what, shown, exact string, want float64) {
	t.Helper()
	words := strings.Fields(strings.TrimPrefix(shown, "~"))
	digits, unit := words[0], 1.0
	switch last := words[len(words)-1]; {
	case strings.HasSuffix(digits, "%"):
		digits, unit = strings.TrimSuffix(digits, "%"), 0.01
	case strings.HasPrefix(last, "m"):
		unit = 1e-3
	}
	_, places, _ := strings.Cut(digits, ".")
	if number(t, exact) != want ||
		number(t, digits) != number(t, strconv.FormatFloat(want/unit, 'f', len(places), 64)) {
		t.Errorf("%s is %q (%s) on the page and %v in the JSON", what, shown, exact, want)
	}
}

// wantSorting presses a column's heading twice.
func wantSorting(t *testing.T, tab *browser.Tab, section string, column int) {
	t.Helper()
	for _, falling := range []bool{true, false} {
		tab.Click(fmt.Sprintf("#%s th:nth-child(%d) button", section, column))
		values := browser.Eval[[]float64](tab,
			fmt.Sprintf(`[...document.querySelectorAll("#%s td:nth-child(%d)")].map(e => Number(e.dataset.v))`,
				section, column))
		if falling {
			slices.Reverse(values)
		}
		if len(values) < 2 || values[0] == values[len(values)-1] || !slices.IsSorted(values) {
			t.Errorf("not sorted: %v", values)
		}
	}
}

func wantPhoneFit(t *testing.T, tab *browser.Tab, name string) {
	t.Helper()
	tab.Screenshot(name + "-wide")
	for _, width := range []int{1100, 900} {
		tab.Resize(width)
		if browser.Eval[bool](tab,
			`[...document.querySelectorAll(".half .scroll")].some(e => e.scrollWidth > e.clientWidth)`) {
			t.Errorf("a table does not fit its half of a window of %d pixels", width)
		}
	}
	tab.Resize(360)
	if width := browser.Eval[float64](tab, `document.documentElement.scrollWidth`); width > 360 {
		t.Errorf("the page is %g pixels wide on a screen of 360", width)
	}
	tab.Screenshot(name + "-narrow")
}

func shownSpan(tab *browser.Tab) (from, to float64) {
	span := browser.Eval[[]float64](tab,
		`(d => [Number(d.from), Number(d.to)])(document.querySelector("canvas").dataset)`)
	return span[0], span[1]
}

func TestSlowRunPage(t *testing.T) {
	t.Parallel()
	r := analyze(t, withMarkup())
	tab := browser.Open(t, written(t, r.WriteHTML), 1100)
	tab.Await(`document.querySelector("#timeline canvas")`)
	if badge := browser.Eval[string](tab,
		`document.querySelector(".badge").textContent + document.images.length`); badge != "simulated0" {
		t.Errorf("the badge and the number of images are %q", badge)
	}
	wantFiguresOfJSON(t, tab, written(t, r.WriteJSON), 5)
	rows := browser.Eval[[][]string](tab,
		`[...document.querySelectorAll("#cycles tbody tr")].map(r =>
			[2, 4, 5, 6, 7].flatMap(c => [r.cells[c].textContent, r.cells[c].dataset.v]))`)
	for i, c := range r.Cycles {
		for j, want := range []float64{c.DurationS, *c.EnergyJ, *c.CollectorJ, *c.GCCostJ, *c.CPUS} {
			wantFigure(t, fmt.Sprint("a figure of cycle ", c.Number), rows[i][2*j], rows[i][2*j+1], want)
		}
	}

	tab.Drag("canvas", 0.4, 0.6)
	if from, to := shownSpan(tab); from < 0.3*r.DurationS || to > 0.7*r.DurationS {
		t.Errorf("a drag across the middle shows %g to %g s", from, to)
	}
	tab.Click("#cycles tbody tr:nth-child(7)")
	c := r.Cycles[6]
	if from, to := shownSpan(tab); from > c.StartS || to < c.StartS+c.DurationS || to-from > 3*c.DurationS {
		t.Errorf("cycle 7 starts at %g s, and %g to %g s is shown", c.StartS, from, to)
	}
	tab.Click("canvas")
	if readout := browser.Eval[string](tab,
		`document.querySelector("#readout").textContent`); !strings.Contains(readout, "gc 7 · power 4.") {
		t.Errorf("the readout in the middle of that cycle is %q", readout)
	}
	wantSorting(t, tab, "cycles", 5)
	wantPhoneFit(t, tab, "run")
}

func TestSlowPageOfAStretchOfPieces(t *testing.T) {
	t.Parallel()
	m := newMonitor(t, 20_000)
	h, events := arrivals(t, service(200))
	m.end(t, m.follow(t, h, events, morning))
	r := summarizePieces(t, m.dir, between(t, "5s", "15s"))
	tab := browser.Open(t, written(t, r.WriteHTML), 1100)
	tab.Await(`document.querySelector("#timeline canvas")`)
	wantFiguresOfJSON(t, tab, written(t, r.WriteJSON), 3)
	tab.Drag("canvas", 0.4, 0.6)
	if from, to := shownSpan(tab); from < 8 || to > 12 {
		t.Errorf("a drag across the middle of 5 to 15 s shows %g to %g s", from, to)
	}
	tab.Click("#cycles tbody tr:nth-child(70)")
	c := listedCycles(t, r)[69]
	if from, to := shownSpan(tab); from > c.StartS || to < c.StartS+c.DurationS || to-from > 3*c.DurationS {
		t.Errorf("a cycle starts at %g s, and %g to %g s is shown", c.StartS, from, to)
	}
}

func TestSlowPageOfOverlappingCycles(t *testing.T) {
	t.Parallel()
	r := analyze(t, overlapping())
	tab := browser.Open(t, written(t, r.WriteHTML), 1100)
	tab.Await(`document.querySelector("#timeline canvas")`)
	// The long cycle started several cycles before this one.
	i := slices.IndexFunc(r.Cycles, func(c analysis.Cycle) bool { return *c.PID == 1 && c.Number == 7 })
	tab.Click(fmt.Sprintf("#cycles tbody tr:nth-child(%d)", i+1))
	tab.Click("canvas")
	readout := browser.Eval[string](tab, `document.querySelector("#readout").textContent`)
	if !strings.Contains(readout, "gc 7 (pid 1) · gc 1 (pid 2)") {
		t.Errorf("the readout within both cycles is %q", readout)
	}
	wantPhoneFit(t, tab, "processes")
}

func TestSlowExperimentPage(t *testing.T) {
	t.Parallel()
	e := analyzeExperiment(t, experimentFolder(t, twoArms(markup), nil))
	tab := browser.Open(t, written(t, e.WriteHTML), 1100)
	if got := browser.Eval[string](tab,
		`[...document.querySelectorAll("h1, .detail")].map(e => e.textContent).join(" ")`); !strings.Contains(got,
		"<img") || !strings.Contains(got, "saves") {
		t.Errorf("the verdict is %q, and the summary %q", got, e.Summary)
	}
	wantFiguresOfJSON(t, tab, written(t, e.WriteJSON), 24)
	wantSorting(t, tab, "runs", 4)
	wantPhoneFit(t, tab, "experiment")
}

func TestSlowHourLongPage(t *testing.T) {
	t.Parallel()
	// One sample in every 7 million is a spike, alternately up and down.
	var spikes [][2]float64
	batches := 0
	run := synthetic.Run{Cycles: 100_000, Mark: 6 * time.Millisecond, Between: 20 * time.Millisecond,
		Period: 50 * time.Microsecond, NoiseW: 0.1}
	run.Edit = editing(func(s recording.Samples) recording.Event {
		if batches++; batches%27_000 == 0 {
			s[9].Raw = []int64{9000, 500}[len(spikes)%2]
			spikes = append(spikes,
				[2]float64{float64(s[9].End.Sub(synthetic.Start).Microseconds() - 25), float64(s[9].Raw) / 1000})
		}
		return s
	})
	r := analyze(t, run)
	html := written(t, r.WriteHTML)
	t.Logf("%.0f s and %d cycles give %d bytes", r.DurationS, len(r.Cycles), len(html))
	if r.DurationS < 3600 || len(html) > 5e6 {
		t.Error("want an hour in at most 5 MB")
	}
	for _, want := range []string{"leaves out detail: it holds power in bins of 30.2 ms",
		"only the 2,000 costliest of the 100,000 cycles"} {
		if !bytes.Contains(html, []byte(want)) {
			t.Errorf("the page does not say %q", want)
		}
	}

	tab := browser.Open(t, html, 1100)
	tab.Await(`document.querySelector("#timeline canvas")`)
	list, err := json.Marshal(spikes)
	if err != nil {
		t.Fatal(err)
	}
	seen := browser.Eval[[]float64](tab, `fromPage().then(data => `+string(list)+`.map(([at, watts]) => {
			const s = data.lanes[0].series[0];
			let i = -1;
			for (let t = s.at[0]; t <= at; t += s.at[i + 1]) i++;
			return s.step * (watts > 4 ? s.mean[i] + s.above[i] : s.mean[i] - s.below[i]);
		}));
		function fromPage() {
			const bytes = Uint8Array.from(atob(document.getElementById("timeline-data").textContent),
				c => c.charCodeAt(0));
			return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
		}`)
	if len(seen) != 10 {
		t.Fatalf("%d spikes, want 10", len(seen))
	}
	for i, spike := range spikes {
		near(t, "a spike", &seen[i], spike[1], 0.002)
	}
	tab.Screenshot("hour")
	tab.Click("#cycles tbody tr")
	if from, to := shownSpan(tab); to-from > 0.02 {
		t.Errorf("zooming to a cycle shows %g s", to-from)
	}
	tab.Screenshot("hour-cycle")
}
