//go:build slow

package diff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"leadfoot/internal/test/browser"
)

const (
	drawn = `document.querySelector("#flame button")`
	// focusedName is the name of the frame that has the focus.
	focusedName = `document.activeElement.title.split(": ")[0]`
)

func inBothBrowsers(t *testing.T, html []byte, width int, use func(*testing.T, *browser.Tab)) {
	t.Helper()
	t.Run("Chromium", func(t *testing.T) { use(t, browser.Open(t, html, width)) })
	t.Run("Firefox", func(t *testing.T) { browser.InFirefox(t, html, width, func(tab *browser.Tab) { use(t, tab) }) })
}

func wantText(t *testing.T, tab *browser.Tab, expression, want string) {
	t.Helper()
	if got := browser.Eval[string](tab, expression); got != want {
		t.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// wantFrames checks the names of the frames that a selector finds, and their widths in percent.
func wantFrames(t *testing.T, tab *browser.Tab, selector string, want ...string) {
	t.Helper()
	got := browser.Eval[[]string](tab, `[...document.querySelectorAll("#flame `+selector+`")].map(
		b => b.title.split(": ")[0] + " " + Math.round(100 * b.offsetWidth / b.parentNode.offsetWidth))`)
	if !slices.Equal(got, want) {
		t.Errorf("frames and their widths: got %q, want %q", got, want)
	}
}

func smallPage(t *testing.T) []byte {
	t.Helper()
	return pageOf(t, compareCounts(t, counts{"main;load;parse": 500, "main;sum": 400, "main;print": 300},
		counts{"main;retry;load;parse": 500, "main;sum": 1000, "main;print": 100}))
}

func TestSlowPagesPassTheChecks(t *testing.T) {
	browser.Check(t, smallPage(t), "diff", drawn)

	// This page has every shade, more changes than the text lists, and names that are long or look like markup.
	odd := "</script><img src=x>\"\x1b\u009b\u202e" + strings.Repeat("long", 40)
	a, b := counts{odd + ";old;leaf": 9000}, counts{odd + ";new;leaf": 9000}
	for i, other := range []int64{7700, 7500, 6500, 6000, 4000, 3000, 2000, 1000} {
		more, less := fmt.Sprint("more", i), fmt.Sprint("less", i)
		a[more], b[more], a[less], b[less] = other, 10_000, 10_000, other
	}
	browser.Check(t, pageOf(t, compareCounts(t, a, b)), "diff-many", drawn)
	browser.Check(t, pageOf(t, compareCounts(t, a, a)), "diff-same", drawn)
}

func TestSlowFlameGraphZooms(t *testing.T) {
	whole := []string{"all 100", "main 100", "print 14", "retry 36", "load 36", "parse 36", "sum 50"}
	retry := []string{"all 100", "main 100", "retry 100", "load 100", "parse 100"}
	inBothBrowsers(t, smallPage(t), 1100, func(t *testing.T, tab *browser.Tab) {
		t.Helper()
		tab.Click("#flame .insert")
		wantFrames(t, tab, "button", retry...)
		tab.Click("#whole")
		wantFrames(t, tab, "button", whole...)

		for _, step := range [][2]string{
			{"Tab", "retry"}, {"ArrowLeft", "print"}, {"ArrowLeft", "print"}, {"End", "sum"}, {"Home", "print"},
			{"ArrowUp", "main"}, {"ArrowDown", "sum"}, {"ArrowLeft", "retry"}, {"Enter", "retry"},
			{"ArrowDown", "load"}, {"Enter", "load"}, {"Escape", "load"},
		} {
			tab.Press(step[0])
			wantText(t, tab, focusedName, step[1])
			tab.CheckFocus()
		}
		wantFrames(t, tab, "button", retry...)
		wantText(t, tab, "pointed.textContent", "load: 5.00 s to 5.00 s (0 s)")
		tab.Press("Escape")
		wantFrames(t, tab, "button", whole...)
		wantFrames(t, tab, "[tabindex='0']", "load 36")
	})
}

func TestSlowSearchLightsMatches(t *testing.T) {
	// The inner walk must not be counted twice, and the tiny one must be found.
	r := compareCounts(t, counts{"m;Walk;Walk": 250_000, "m;other": 750_000, "m;other;x;walker": 1},
		counts{"m;Walk;Walk": 750_000, "m;other": 750_000})
	inBothBrowsers(t, pageOf(t, r), 1100, func(t *testing.T, tab *browser.Tab) {
		t.Helper()
		tab.Click("#search")
		tab.Type("wal")
		wantText(t, tab, "found.textContent", "Found 3 frames: 25.0% of A and 50.0% of B, with callees.")
		wantFrames(t, tab, ".lit", "Walk 40", "Walk 40", "x 0")
		wantText(t, tab, `String(document.querySelector("[aria-current]"))`, "null")
		tab.Press("Enter", "Enter", "Enter")
		wantFrames(t, tab, ".lit", "walker 100")
		wantText(t, tab, "pointed.textContent", "3 of 3 · walker: 10.0 ms to 0 s (-10.0 ms)")
		tab.CheckFocus()
		tab.Type("(")
		wantText(t, tab, "found.textContent", "No function matches.")
		wantFrames(t, tab, ".lit")
	})
}

func TestSlowRowLightsItsFrames(t *testing.T) {
	// The second change lies in 36 frames, each under a pixel wide and some of them deep.
	a, b := counts{"m;big": 100_000}, counts{"m;big": 300_000}
	for i := range 36 {
		caller := fmt.Sprintf("m;caller%02d%s", i, strings.Repeat(";deeper", i))
		a[caller], b[caller], a[caller+";scan"], b[caller+";scan"] = 10_000, 10_000, 10, 400
	}
	html := pageOf(t, compareCounts(t, a, b))
	const row = `#weights tr[data-key='1']`
	inBothBrowsers(t, html, 1100, func(t *testing.T, tab *browser.Tab) {
		t.Helper()
		wantFrames(t, tab, ".lit", "big 35")
		tab.Click("#weights summary")
		tab.Press("Tab", "ArrowDown", "Enter")
		tab.CheckFocus()
		wantText(t, tab, "found.textContent", "Lit: 36 frames of scan.")
		const litBoxes = `[...document.querySelectorAll("#flame .lit")].map(b => b.frame.name + b.offsetWidth).join()`
		wantText(t, tab, litBoxes, strings.Repeat("scan4,", 35)+"scan4")
		wantText(t, tab, "String(strip.children.length)", "36")

		tab.Click("#changes tr[data-key]")
		wantFrames(t, tab, ".lit", "big 35")
		tab.Resize(360)
		tab.Click(row)
		wantText(t, tab, "found.textContent", "Lit: 36 frames of scan.")
		// The row is far below the graph, so the focus has followed. It stays in view down the deepest calls.
		wantText(t, tab, focusedName, "scan")
		tab.Press("ArrowUp", "End")
		tab.Press(slices.Repeat([]string{"ArrowDown"}, 37)...)
		tab.CheckFocus()
		wantText(t, tab, focusedName, "scan")
	})
}

func TestSlowPageOfAHugeTree(t *testing.T) {
	a, b := bigProfiles(t, 100_000)
	html := pageOf(t, compare(t, a, b, Options{}))
	tab := browser.Open(t, html, 1100)
	tab.Click("#search")
	tab.Type("1")
	lit, drawn := browser.Eval[float64](tab, "lit.size"), browser.Eval[float64](tab, "boxes.size")
	t.Logf("%d bytes, %v frames lit, %v drawn", len(html), lit, drawn)
	if len(html) > 5e6 || lit < 10_000 || drawn > 5000 {
		t.Error("want under 5 MB, over 10,000 frames lit, and under 5,000 drawn")
	}
}
