//go:build slow

package analysis_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"leadfoot/analysis"
	"leadfoot/internal/test/browser"
	"leadfoot/internal/test/pagetest"
)

func checkExperimentPage(t *testing.T, name string, e *analysis.Experiment, leastFigures int) *browser.Tab {
	t.Helper()
	text := written(t, func(w io.Writer) error { return e.WriteText(w, analysis.TextOptions{}) })
	report := pagetest.Report{HTML: written(t, e.WriteHTML), JSON: written(t, e.WriteJSON), Text: text}
	return pagetest.Check(t, name, report, "change", leastFigures)
}

func firstCells(tab *browser.Tab, section string) []string {
	return browser.Eval[[]string](tab,
		fmt.Sprintf(`[...document.querySelectorAll("#%s tbody tr")].map(row => row.cells[0].textContent)`, section))
}

func TestSlowExperimentPage(t *testing.T) {
	t.Parallel()
	e := analyzeExperiment(t, experimentFolder(t, twoArms("Dr. "+markup), nil))
	tab := checkExperimentPage(t, "experiment", e, 40)
	answer := browser.Eval[string](tab, `document.querySelector("h1").textContent`)
	if !strings.Contains(answer, "<img") || !strings.Contains(answer, "saves") {
		t.Errorf("the answer is %q, and the summary %q", answer, e.Summary)
	}
	tab.Click("#runs summary")
	wantSorting(t, tab, "runs", 4)
}

func TestSlowPageOfManyArms(t *testing.T) {
	t.Parallel()
	e := manyArms(t)
	tab := checkExperimentPage(t, "many-arms", e, 300)
	if names := firstCells(tab, "arms"); len(names) != 19 || names[1] != e.Best || e.Best == e.Baseline {
		t.Errorf("the best arm is %s, and the table has %q", e.Best, names)
	}
	if browser.Eval[bool](tab, `(e => e.scrollHeight > e.clientHeight)(document.querySelector("#arms .scroll"))`) {
		t.Error("the table of arms has a scroll bar of its own")
	}
	heads := browser.Eval[[]string](tab, `[...document.querySelectorAll("#arms th")].map(e => e.textContent)`)
	if !slices.Contains(heads, "peak memory") {
		t.Errorf("the table of arms has only %q", heads)
	}

	browser.Eval[bool](tab, `document.querySelector('#arms [tabindex="0"]').focus(), true`)
	tab.Press("ArrowRight", "ArrowLeft", "Enter")
	names := firstCells(tab, "arms")
	if slow, fast := slices.Index(names, "cap:600MHz"), slices.Index(names, "cap:1400MHz"); slow < 0 || slow > fast {
		t.Errorf("sorted by name, the arms are %q", names)
	}

	const cue = `document.querySelector("#arms .cue").checkVisibility()`
	wide := browser.Eval[bool](tab, cue)
	if tab.Resize(360); wide || !browser.Eval[bool](tab, cue) {
		t.Error("the cue for more columns must show on a phone, and only there")
	}
}

func TestSlowPageOfNoisyRounds(t *testing.T) {
	t.Parallel()
	checkExperimentPage(t, "noisy", noisySweep(t), 40)
}
