package browser

import (
	_ "embed" // for the scripts
	"fmt"
	"testing"
)

const (
	// wide and narrow are the widths of a laptop's window and of a phone, in pixels.
	wide, narrow = 1100, 360
	maxTabStops  = 40
)

var (
	//go:embed check_look.js
	lookScript string
	//go:embed check_focus.js
	focusScript string
)

// Check tests what every page must do, in Chromium and then in Firefox, wide and narrow, light and dark:
//
//   - It logs nothing, throws nothing, and asks for nothing outside itself.
//   - It passes [Tab.CheckLook].
//   - The Tab key goes through it in at most 40 stops, each of which passes [Tab.CheckFocus].
//
// First it awaits the conditions, in JavaScript, which can show that the page's script has run.
// Its screenshots are name-wide, name-narrow, name-dark and name-firefox.
func Check(tb testing.TB, html []byte, name string, conditions ...string) {
	tb.Helper()
	check := func(t *Tab, pictures map[view]string) {
		tb.Helper()
		for _, condition := range conditions {
			t.Await(condition)
		}
		browser := t.browser
		for _, v := range []view{{wide, false}, {wide, true}, {narrow, true}, {narrow, false}} {
			t.Resize(v.width)
			t.Dark(v.dark)
			if picture, ok := pictures[v]; ok {
				t.Screenshot(name + "-" + picture)
			}
			// The events of the browser are reported through t, which must not change meanwhile.
			inView := &Tab{tb: tb, driver: t.driver, browser: fmt.Sprintf("%s in %s, %v", name, browser, v)}
			inView.CheckLook()
			inView.checkTabStops()
		}
	}
	check(Open(tb, html, wide), map[view]string{{wide, false}: "wide", {narrow, false}: "narrow", {wide, true}: "dark"})
	InFirefox(tb, html, wide, func(t *Tab) { check(t, map[view]string{{wide, false}: "firefox"}) })
}

// A view is a way to look at a page.
type view struct {
	width int
	dark  bool
}

func (v view) String() string {
	if v.dark {
		return fmt.Sprintf("%d pixels, dark", v.width)
	}
	return fmt.Sprintf("%d pixels, light", v.width)
}

// CheckLook fails the test if the page is wider than the window, if its background is not of the scheme that the
// user prefers, or if any text has a contrast under 4.5 with what is behind it. It looks into folded sections too.
func (t *Tab) CheckLook() {
	t.tb.Helper()
	for _, fault := range Eval[[]string](t, lookScript) {
		t.report(fault)
	}
}

// CheckFocus fails the test unless an element has the focus, can be seen, and has an outline.
func (t *Tab) CheckFocus() {
	t.tb.Helper()
	for _, fault := range Eval[[]string](t, focusScript) {
		t.report(fault)
	}
}

// checkTabStops presses Tab from the top of the page to its end. It marks those with buttons
// of its own, because the browsers differ in where the focus goes when it leaves a page.
func (t *Tab) checkTabStops() {
	t.tb.Helper()
	Eval[bool](t, `{
		const mark = () => Object.assign(document.createElement("button"), { style: "position: fixed; top: 0" });
		window.tabMarks = [mark(), mark()];
		document.body.prepend(tabMarks[0]);
		document.body.append(tabMarks[1]);
		tabMarks[0].focus();
		true
	}`)
	defer Eval[bool](t, `{
		tabMarks.forEach(mark => mark.remove());
		document.querySelectorAll("*").forEach(e => (e.scrollTop || e.scrollLeft) && e.scrollTo(0, 0));
		true
	}`)
	for range maxTabStops + 1 {
		t.Press("Tab")
		if Eval[bool](t, `document.activeElement === tabMarks[1]`) {
			return
		}
		t.CheckFocus()
	}
	t.report(fmt.Sprintf("the Tab key does not get through the page in %d stops", maxTabStops))
}
