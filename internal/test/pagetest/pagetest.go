// Package pagetest holds a page of a report to the same report's JSON and text, for tests. Call [Check].
package pagetest

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"leadfoot/internal/test/browser"
)

// A Report is one report in three formats.
type Report struct{ HTML, JSON, Text []byte }

// Check runs [browser.Check] on the page, and tests what is particular to a report:
//
//   - It starts with the first sentence of the text, and the named picture follows on the first screen.
//   - Each figure that names its field equals the JSON, exactly and as it is shown. There are at least so many.
//   - It has each number of the text.
//
// It returns the page, open in a wide window of Chromium.
func Check(tb testing.TB, name string, r Report, picture string, leastFigures int) *browser.Tab {
	tb.Helper()
	const scriptsRan = `!document.querySelector("#timeline figure, .sortable th:not(:has(button))")`
	browser.Check(tb, r.HTML, name, scriptsRan)
	tab := browser.Open(tb, r.HTML, 1100)
	tab.Await(scriptsRan)

	answer := browser.Eval[string](tab, `document.querySelector("h1").textContent`)
	if text := oneLine(string(r.Text)); !strings.HasPrefix(text, oneLine(answer)) || !strings.HasSuffix(answer, ".") {
		tb.Errorf("the page answers %q, and the text %.200q", answer, text)
	}
	if first := browser.Eval[string](tab, `[...document.querySelectorAll("svg, canvas")]
		.find(e => e.getBoundingClientRect().top < innerHeight / 2)?.closest("section").id ?? ""`); first != picture {
		tb.Errorf("the picture on the first screen is %q, want %q", first, picture)
	}

	figures := browser.Eval[[][]string](tab, `(report => [...document.querySelectorAll("[data-field][data-v]")].map(e =>
		[e.dataset.field, e.textContent, e.dataset.v,
			String(e.dataset.field.split(".").reduce((x, key) => x[key], report))]))(`+string(r.JSON)+`)`)
	if len(figures) < leastFigures {
		tb.Errorf("the page has %d figures, want %d or more", len(figures), leastFigures)
	}
	for _, f := range figures {
		CheckFigure(tb, f[0], f[1], f[2], number(tb, f[3]))
	}
	checkNumbers(tb, tab, string(r.Text))
	return tab
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

var (
	// quantity finds a number, with its sign and its unit if it has them.
	quantity = regexp.MustCompile(`[-+~]?\d[\d,]*(\.\d+)?(%| ±| [kmµnM]?(J·s|J|W|s|Hz|B²|i?B)\b)?`)
	// shortened finds a word with a part cut out, and a row that sums more than the page's own does.
	shortened = regexp.MustCompile(`\S*…\S*|(?m)^\d+ others .*`)
	// wrappedUnit finds a line of the text that ends between a number and its unit.
	wrappedUnit = regexp.MustCompile(`(\d)\n  ([^ ]{1,3}[ ,.)])`)
)

func checkNumbers(tb testing.TB, tab *browser.Tab, text string) {
	tb.Helper()
	shown := map[string]bool{}
	for _, s := range browser.Eval[[]string](tab,
		`[...document.querySelectorAll("h1, h2, p, th, td, dt, dd")].map(e => e.textContent)`) {
		for _, q := range quantity.FindAllString(s, -1) {
			shown[strings.TrimRight(q, ",")] = true
		}
	}
	text = wrappedUnit.ReplaceAllString(shortened.ReplaceAllString(text, ""), "$1 $2")
	for line := range strings.Lines(text) {
		for _, q := range quantity.FindAllString(line, -1) {
			if !shown[strings.TrimRight(q, ",")] {
				tb.Errorf("the page lacks the %q of this line: %s", q, line)
			}
		}
	}
}

// sizes has the units in which a page shows figures, in those of the JSON.
var sizes = map[string]float64{
	"%": 0.01, "MB": 1 << 20, "MiB": 1 << 20, "MHz": 1e3, "MB²": 1, "kJ": 1e3,
	"mJ": 1e-3, "ms": 1e-3, "mW": 1e-3, "mJ·s": 1e-3, "µJ": 1e-6, "µs": 1e-6, "µJ·s": 1e-6, "nJ": 1e-9, "ns": 1e-9,
}

var shownFigure = regexp.MustCompile(`^~?([-+]?[\d,]+(?:\.(\d+))?)(?: ± [\d.]+)? ?([^ (\[]*)`)

// CheckFigure fails the test unless a cell's exact value is the wanted one, and its text is that value rounded.
func CheckFigure(tb testing.TB, what, shown, exact string, want float64) {
	tb.Helper()
	parts := shownFigure.FindStringSubmatch(shown)
	if parts == nil {
		tb.Errorf("%s is %q, which is no figure", what, shown)
		return
	}
	size, known := sizes[parts[3]]
	if !known {
		size = 1
	}
	rounded := strconv.FormatFloat(want/size, 'f', len(parts[2]), 64)
	if number(tb, exact) != want || number(tb, strings.ReplaceAll(parts[1], ",", "")) != number(tb, rounded) {
		tb.Errorf("%s is %q (%s) on the page and %v in the JSON", what, shown, exact, want)
	}
}

func number(tb testing.TB, s string) float64 {
	tb.Helper()
	x, err := strconv.ParseFloat(s, 64)
	if err != nil {
		tb.Fatal(err)
	}
	return x
}
