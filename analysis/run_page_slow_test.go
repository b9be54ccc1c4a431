//go:build slow

package analysis_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/analysis/internal/synthetic"
	"leadfoot/internal/test/browser"
	"leadfoot/internal/test/pagetest"
	"leadfoot/recording"
)

func checkRunPage(t *testing.T, name string, r *analysis.Report, picture string, leastFigures int) *browser.Tab {
	t.Helper()
	text := []byte(textOf(t, r, analysis.TextOptions{}))
	report := pagetest.Report{HTML: written(t, r.WriteHTML), JSON: written(t, r.WriteJSON), Text: text}
	return pagetest.Check(t, name, report, picture, leastFigures)
}

func pickedCycle(tab *browser.Tab) string {
	return browser.Eval[string](tab, `document.querySelector("canvas").dataset.picked`)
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

func shownSpan(tab *browser.Tab) (from, to float64) {
	span := browser.Eval[[]float64](tab,
		`(d => [Number(d.from), Number(d.to)])(document.querySelector("canvas").dataset)`)
	return span[0], span[1]
}

func TestSlowRunPage(t *testing.T) {
	t.Parallel()
	r := analyze(t, withMarkup())
	tab := checkRunPage(t, "markup", r, "cost", 5)
	if badge := browser.Eval[string](tab,
		`document.querySelector(".badge").textContent + document.images.length`); badge != "simulated0" {
		t.Errorf("the badge and the number of images are %q", badge)
	}
	rows := browser.Eval[[][]string](tab,
		`[...document.querySelectorAll("#cycles tbody tr")].map(r =>
			[2, 4, 5, 6, 7].flatMap(c => [r.cells[c].textContent, r.cells[c].dataset.v]))`)
	for i, c := range r.Cycles {
		for j, want := range []float64{c.DurationS, *c.EnergyJ, *c.CollectorJ, *c.GCCostJ, *c.CPUS} {
			pagetest.CheckFigure(t, fmt.Sprint("a figure of cycle ", c.Number), rows[i][2*j], rows[i][2*j+1], want)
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
}

func TestSlowRunPageByKeyboard(t *testing.T) {
	t.Parallel()
	// Ten of these cycles take less than 4 ms.
	r := analyze(t, synthetic.Run{Cycles: 300, Mark: 50 * time.Microsecond, Between: 100 * time.Microsecond,
		Period: 20 * time.Microsecond, NoiseW: 0.01})
	html := written(t, r.WriteHTML)
	use := func(tab *browser.Tab) {
		tab.Await(`document.querySelector("#timeline canvas")`)
		tab.Press("Tab", "Tab", "PageDown", "PageDown", "ArrowDown")
		tab.CheckFocus()
		tab.Press("Enter")
		tab.CheckFocus()
		c := r.Cycles[21]
		if from, to := shownSpan(tab); from > c.StartS || to-from > 2.1*c.DurationS || pickedCycle(tab) != "gc 22" {
			t.Errorf("for cycle 22 at %g s, %g to %g s is shown, and %q is marked",
				c.StartS, from, to, pickedCycle(tab))
		}
		tab.Screenshot("short-cycle")
		if tab.Press("ArrowDown", "ArrowDown", "ArrowUp"); pickedCycle(tab) != "gc 23" {
			t.Errorf("the cycle after it is %q", pickedCycle(tab))
		}
		tab.Press("Home", "+")
		if from, to := shownSpan(tab); from < 0.24*r.DurationS || to > 0.76*r.DurationS {
			t.Errorf("zoomed in once, %g to %g s of %g is shown", from, to, r.DurationS)
		}
		tab.Press("Escape")
		tab.CheckFocus()
		if row := browser.Eval[string](tab, `document.activeElement.cells[0].textContent`); row != "22" {
			t.Errorf("the focus returns to row %s", row)
		}
		tab.Press("End")
		tab.CheckFocus()
		tab.Press("PageUp", "PageUp")
		tab.CheckFocus()
	}
	use(browser.Open(t, html, 360))
	browser.InFirefox(t, html, 1100, use)
}

func TestSlowPagesOfOtherRuns(t *testing.T) {
	t.Parallel()
	idle := synthetic.Usual()
	idle.Cycles = 0
	checkRunPage(t, "no-collection", analyze(t, idle), "timeline", 1)
	checkRunPage(t, "jvm", analyze(t, jvmRun()), "cost", 5)
	start, _ := flushes(t, synthetic.Usual(), time.Hour)
	checkRunPage(t, "cut", analyzeBytes(t, start), "", 0)
}

func TestSlowPageOfAStretchOfPieces(t *testing.T) {
	t.Parallel()
	m := newMonitor(t, 20_000)
	h, events := arrivals(t, service(200))
	m.end(t, m.follow(t, h, events, morning))
	r := summarizePieces(t, m.dir, between(t, "5s", "15s"))
	tab := checkRunPage(t, "pieces", r, "cost", 3)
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
	tab := checkRunPage(t, "processes", r, "cost", 3)
	// The long cycle started several cycles before this one.
	i := slices.IndexFunc(r.Cycles, func(c analysis.Cycle) bool { return *c.PID == 1 && c.Number == 7 })
	tab.Click(fmt.Sprintf("#cycles tbody tr:nth-child(%d)", i+1))
	tab.Click("canvas")
	readout := browser.Eval[string](tab, `document.querySelector("#readout").textContent`)
	if !strings.Contains(readout, "gc 7 (pid 1) · gc 1 (pid 2)") {
		t.Errorf("the readout within both cycles is %q", readout)
	}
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

	const drawn = `document.querySelector("#timeline canvas")`
	browser.Check(t, html, "hour", drawn)
	tab := browser.Open(t, html, 1100)
	tab.Await(drawn)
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
	tab.Click("#cycles tbody tr")
	if from, to := shownSpan(tab); to-from > 0.02 || pickedCycle(tab) == "" {
		t.Errorf("zooming to a cycle shows %g s", to-from)
	}
	wantSorting(t, tab, "cycles", 5)
}
