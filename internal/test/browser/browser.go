// Package browser shows HTML reports in headless Chromium, for tests. Call [Open],
// act on the [Tab], and read what the page then holds with [Eval].
package browser

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"leadfoot/internal/test/testenv"
)

// timeout is generous, since it only ends a test that is already failing.
const timeout = 4 * time.Minute

// A Tab is a page open in a browser that has no network. The test fails if the
// page logs anything, throws, or asks for anything outside itself.
type Tab struct {
	tb  testing.TB
	ctx context.Context
}

// Open shows a page in a window of the given width.
func Open(tb testing.TB, html []byte, width int) *Tab {
	tb.Helper()
	program := ""
	for _, name := range []string{"google-chrome", "chromium-browser", "chromium"} {
		if path, err := exec.LookPath(name); err == nil {
			program = path
		}
	}
	if program == "" {
		testenv.Unavailable(tb, "Chromium is not on the PATH; on Debian, apt-get install chromium")
	}
	t := &Tab{tb: tb}
	page := url.URL{Scheme: "file", Path: filepath.Join(tb.TempDir(), "page.html")}
	t.check(os.WriteFile(page.Path, html, 0o600))

	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	tb.Cleanup(cancel)
	t.ctx, cancel = chromedp.NewContext(ctx, chromedp.WithListener(t.reportEvent), chromedp.WithAllocatorOptions(
		chromedp.ExecPath(program), chromedp.StartTimeout(timeout), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND")))
	tb.Cleanup(cancel)
	t.Resize(width)
	t.check(chromedp.Do(t.ctx, chromedp.Navigate(page.String())))
	return t
}

func (t *Tab) check(err error) {
	t.tb.Helper()
	if err != nil {
		t.tb.Fatal(err)
	}
}

// reportEvent fails the test for what a page must not do.
func (t *Tab) reportEvent(event any) { //nolint:forbidigo // chromedp passes events so.
	switch e := event.(type) {
	case *runtime.EventConsoleAPICalled:
		t.tb.Errorf("the page called console.%s", e.Type)
	case *runtime.EventExceptionThrown:
		t.tb.Errorf("the page threw: %v", &chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails})
	case *log.EventEntryAdded:
		t.tb.Errorf("the browser logged: %s", e.Entry.Text)
	case *network.EventRequestWillBeSent:
		if u := e.Request.URL; !strings.HasSuffix(u, "/page.html") && !strings.HasPrefix(u, "data:") {
			t.tb.Errorf("the page asked for %s", u)
		}
	}
}

// Eval returns the value of a JavaScript expression.
func Eval[T bool | string | float64 | []float64 | []string | [][]string](t *Tab, expression string) T {
	t.tb.Helper()
	value, err := chromedp.Run(t.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	t.check(err)
	return value
}

// Await waits until a JavaScript expression is true.
func (t *Tab) Await(condition string) {
	t.tb.Helper()
	for !Eval[bool](t, "Boolean("+condition+")") {
		if t.tb.Failed() {
			t.tb.Fatalf("the page never came to %s", condition)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// Resize sets the window's width, and lets the page draw itself again.
func (t *Tab) Resize(width int) {
	t.tb.Helper()
	t.check(chromedp.Do(t.ctx, chromedp.EmulateViewport(int64(width), 900)))
	Eval[bool](t, `new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))`)
}

// Drag presses the mouse on an element and releases it, at the given parts of
// the element's width. If they are equal that is a click.
func (t *Tab) Drag(selector string, from, to float64) {
	t.tb.Helper()
	box := Eval[[]float64](t, fmt.Sprintf(`(e => { e.scrollIntoView({block: "center"});
		const r = e.getBoundingClientRect(); return [r.x, r.width, r.y + r.height / 2] })(document.querySelector(%q))`,
		selector))
	left, width, y := box[0], box[1], box[2]
	t.check(chromedp.Do(t.ctx,
		chromedp.MouseEvent(chromedp.MousePressed, left+width*from, y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent(chromedp.MouseMoved, left+width*to, y, chromedp.ButtonLeft),
		chromedp.MouseEvent(chromedp.MouseReleased, left+width*to, y, chromedp.ButtonLeft, chromedp.ClickCount(1))))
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
		png, err := chromedp.Run(t.ctx, chromedp.FullScreenshot(100))
		t.check(err)
		t.check(os.WriteFile(filepath.Join(dir, name+".png"), png, 0o666))
	}
}
