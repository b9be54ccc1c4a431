// Package browser shows HTML reports in headless Chromium and Firefox, for
// tests. [Check] tests what every page must do. For what one page does, call
// [Open] or [InFirefox], act on the [Tab], and read the page with [Eval].
package browser

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	// timeout is generous, since it only ends a test that is already failing.
	timeout = 4 * time.Minute
	// height is the window's, in pixels.
	height = 900
)

// A Tab is a page open in a browser that has no network. The test fails if the
// page logs anything, throws, or asks for anything outside itself.
type Tab struct {
	tb      testing.TB
	browser string
	driver  driver
}

// A driver speaks one browser's protocol.
type driver interface {
	navigate(address string) error
	// evaluate returns an expression's value as JSON. It waits for a promise.
	evaluate(expression string) ([]byte, error)
	resize(width int) error
	setDark(dark bool) error
	// press takes a character, or a key of namedKeys.
	press(key string, shift bool) error
	// drag takes pixels from the window's top left corner.
	drag(fromX, toX, y float64) error
	screenshot() (png []byte, err error)
}

// namedKeys has the characters that stand for keys in WebDriver, by the keys' names in the DOM.
var namedKeys = map[string]string{
	"Backspace": "\ue003", "Tab": "\ue004", "Enter": "\ue006", "Escape": "\ue00c",
	"PageUp": "\ue00e", "PageDown": "\ue00f", "End": "\ue010", "Home": "\ue011", "Delete": "\ue017",
	"ArrowLeft": "\ue012", "ArrowUp": "\ue013", "ArrowRight": "\ue014", "ArrowDown": "\ue015",
}

// show loads a page from a file, as a user would, in the light scheme.
func (t *Tab) show(html []byte, width int) {
	t.tb.Helper()
	page := url.URL{Scheme: "file", Path: filepath.Join(t.tb.TempDir(), "page.html")}
	t.check(os.WriteFile(page.Path, html, 0o600))
	t.check(t.driver.resize(width))
	t.check(t.driver.setDark(false))
	t.check(t.driver.navigate(page.String()))
	t.awaitDrawing()
}

func (t *Tab) check(err error) {
	t.tb.Helper()
	if err != nil {
		t.tb.Fatalf("%s: %v", t.browser, err)
	}
}

// report fails the test for something that a page must not do.
func (t *Tab) report(fault string) {
	t.tb.Helper()
	t.tb.Errorf("%s: %s", t.browser, fault)
}

// reportRequest fails the test unless the address is the page, or part of it.
func (t *Tab) reportRequest(address string) {
	page := strings.HasPrefix(address, "file:") && strings.HasSuffix(address, "/page.html")
	if !page && !strings.HasPrefix(address, "data:") {
		t.report("the page asked for " + address)
	}
}

// Eval returns the value of a JavaScript expression.
func Eval[T bool | string | float64 | []float64 | []string | [][]string](t *Tab, expression string) T {
	t.tb.Helper()
	text, err := t.driver.evaluate(expression)
	t.check(err)
	var value T
	if string(text) == "null" || json.Unmarshal(text, &value) != nil {
		t.check(fmt.Errorf("%s is %q, not a %T", expression, text, value))
	}
	return value
}

// Await waits until a JavaScript expression is true.
func (t *Tab) Await(condition string) {
	t.tb.Helper()
	for !Eval[bool](t, "Boolean("+condition+")") {
		if t.tb.Failed() {
			t.check(fmt.Errorf("the page never came to %s", condition))
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (t *Tab) awaitDrawing() {
	t.tb.Helper()
	Eval[bool](t, `new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))`)
}

// Resize sets the window's width, and lets the page draw itself again.
func (t *Tab) Resize(width int) {
	t.tb.Helper()
	t.check(t.driver.resize(width))
	t.awaitDrawing()
}

// Dark sets whether the user prefers a dark scheme, and lets the page draw itself again.
func (t *Tab) Dark(dark bool) {
	t.tb.Helper()
	t.check(t.driver.setDark(dark))
	t.Await(fmt.Sprintf(`matchMedia("(prefers-color-scheme: dark)").matches === %t`, dark))
	t.awaitDrawing()
}

// Press presses and releases keys, one after another. A key has its name in the
// DOM, such as "Enter", "ArrowDown", " " or "+", and may have "Shift+" before it.
func (t *Tab) Press(keys ...string) {
	t.tb.Helper()
	for _, name := range keys {
		key, shift := strings.CutPrefix(name, "Shift+")
		if namedKeys[key] == "" && len([]rune(key)) != 1 {
			t.check(fmt.Errorf("%q is not a character, and is not in namedKeys", key))
		}
		t.check(t.driver.press(key, shift))
	}
	t.awaitDrawing()
}

// Type presses the key of each character of the text.
func (t *Tab) Type(text string) {
	t.tb.Helper()
	t.Press(strings.Split(text, "")...)
}

// Drag presses the mouse on an element and releases it, at the given parts of
// the element's width. If they are equal that is a click.
func (t *Tab) Drag(selector string, from, to float64) {
	t.tb.Helper()
	box := Eval[[]float64](t, fmt.Sprintf(`(e => { e.scrollIntoView({block: "center"});
		const r = e.getBoundingClientRect(); return [r.x, r.width, r.y + r.height / 2] })(document.querySelector(%q))`,
		selector))
	left, width, y := box[0], box[1], box[2]
	t.check(t.driver.drag(left+width*from, left+width*to, y))
}

// Click clicks in the middle of an element.
func (t *Tab) Click(selector string) {
	t.tb.Helper()
	t.Drag(selector, 0.5, 0.5)
}

// Screenshot saves the whole page as name.png in the folder that
// LEADFOOT_SCREENSHOTS names, if it names one.
func (t *Tab) Screenshot(name string) {
	t.tb.Helper()
	if dir := os.Getenv("LEADFOOT_SCREENSHOTS"); dir != "" {
		png, err := t.driver.screenshot()
		t.check(err)
		t.check(os.WriteFile(filepath.Join(dir, name+".png"), png, 0o666))
	}
}
