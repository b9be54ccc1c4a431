package browser

import (
	"context"
	"fmt"
	"os/exec"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"leadfoot/internal/test/testenv"
)

// Open shows a page in Chromium, in a window of the given width, until the test ends.
func Open(tb testing.TB, html []byte, width int) *Tab {
	tb.Helper()
	program := findProgram(tb, "chromium", "chromium-browser", "google-chrome")
	t := &Tab{tb: tb, browser: "Chromium"}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	tb.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx, chromedp.WithListener(t.reportChromiumEvent), chromedp.WithAllocatorOptions(
		chromedp.ExecPath(program), chromedp.StartTimeout(timeout), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-smooth-scrolling", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND")))
	tb.Cleanup(cancel)
	t.driver = chromium{ctx}
	t.show(html, width)
	return t
}

// findProgram returns the first of the programs that is on the PATH. The first name is that of Debian's package.
func findProgram(tb testing.TB, names ...string) string {
	tb.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	testenv.Unavailable(tb, fmt.Sprintf("%s is not on the PATH; on Debian, apt-get install %[1]s", names[0]))
	return ""
}

func (t *Tab) reportChromiumEvent(event any) { //nolint:forbidigo // chromedp passes events so.
	switch e := event.(type) {
	case *runtime.EventConsoleAPICalled:
		t.report(fmt.Sprintf("the page called console.%s", e.Type))
	case *runtime.EventExceptionThrown:
		t.report(fmt.Sprintf("the page threw: %v", &chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails}))
	case *log.EventEntryAdded:
		t.report("the browser logged: " + e.Entry.Text)
	case *network.EventRequestWillBeSent:
		t.reportRequest(e.Request.URL)
	}
}

// chromium drives a tab over the DevTools protocol.
type chromium struct{ ctx context.Context }

func (c chromium) navigate(address string) error {
	return chromedp.Do(c.ctx, chromedp.Navigate(address))
}

func (c chromium) evaluate(expression string) ([]byte, error) {
	return chromedp.Run(c.ctx, chromedp.Evaluate[[]byte](expression, chromedp.EvalAwaitPromise))
}

func (c chromium) resize(width int) error {
	return chromedp.Do(c.ctx, chromedp.EmulateViewport(int64(width), height))
}

func (c chromium) setDark(dark bool) error {
	scheme := &emulation.MediaFeature{Name: "prefers-color-scheme", Value: "light"}
	if dark {
		scheme.Value = "dark"
	}
	_, err := chromedp.Call(c.ctx, emulation.SetEmulatedMedia,
		emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{scheme}})
	return err
}

func (c chromium) press(key string, shift bool) error {
	event := input.DispatchKeyEventParams{Type: kb.KeyDown, Key: key, Text: key}
	for _, known := range kb.Keys {
		if known.Key == key {
			event.Code, event.Text, event.WindowsVirtualKeyCode = known.Code, known.Text, known.Windows
		}
	}
	if shift {
		event.Modifiers = kb.ModifierShift.Int64()
	}
	// chromedp.KeyEvent would send the text apart, and so even if the page has cancelled the key.
	if _, err := chromedp.Call(c.ctx, input.DispatchKeyEvent, event); err != nil {
		return err
	}
	event.Type, event.Text = kb.KeyUp, ""
	_, err := chromedp.Call(c.ctx, input.DispatchKeyEvent, event)
	return err
}

func (c chromium) drag(fromX, toX, y float64) error {
	return chromedp.Do(c.ctx,
		chromedp.MouseEvent(chromedp.MousePressed, fromX, y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent(chromedp.MouseMoved, toX, y, chromedp.ButtonLeft),
		chromedp.MouseEvent(chromedp.MouseReleased, toX, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
}

func (c chromium) screenshot() ([]byte, error) {
	return chromedp.Run(c.ctx, chromedp.FullScreenshot(100))
}
