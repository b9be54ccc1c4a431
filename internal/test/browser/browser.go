// Package browser drives headless Chromium, for the tests of HTML reports. It
// speaks the DevTools protocol over a pair of pipes.
package browser

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"leadfoot/internal/test/testenv"
)

// patience is generous, since it only bounds a test that is already failing.
const patience = 2 * time.Minute

// A Tab is a page open in a browser that has no network. The test fails if the
// page logs anything, throws, or asks for anything outside itself.
type Tab struct {
	tb      testing.TB
	to      *os.File
	from    *os.File
	replies *bufio.Reader
	session string
	calls   int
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
	// Chromium's helpers may still write here just after it has gone, which
	// would fail the clean-up of a TempDir.
	dir, err := os.MkdirTemp("", "leadfoot-browser")
	t.check(err)
	tb.Cleanup(func() { _ = os.RemoveAll(dir) })
	path := filepath.Join(dir, "page.html")
	t.check(os.WriteFile(path, html, 0o600))
	t.start(program, dir)

	var opened struct{ TargetID, SessionID string }
	t.check(json.Unmarshal(t.call("Target.createTarget", `{"url":"about:blank"}`), &opened))
	t.check(json.Unmarshal(t.call("Target.attachToTarget", fmt.Sprintf(`{"targetId":%q,"flatten":true}`, opened.TargetID)), &opened))
	t.session = opened.SessionID
	for _, domain := range []string{"Runtime", "Log", "Network"} {
		t.call(domain+".enable", "{}")
	}
	t.call("Network.emulateNetworkConditions", `{"offline":true,"latency":0,"downloadThroughput":-1,"uploadThroughput":-1}`)
	t.Resize(width)
	t.call("Page.navigate", fmt.Sprintf(`{"url":%q}`, (&url.URL{Scheme: "file", Path: path}).String()))
	t.Await(`location.protocol == "file:" && document.readyState == "complete"`)
	return t
}

func (t *Tab) check(err error) {
	t.tb.Helper()
	if err != nil {
		t.tb.Fatal(err)
	}
}

func (t *Tab) start(program, dir string) {
	cmd := exec.Command(program, "--headless", "--remote-debugging-pipe", "--user-data-dir="+filepath.Join(dir, "profile"),
		"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--hide-scrollbars", "--host-resolver-rules=MAP * ~NOTFOUND")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // It does not start as root without.
	}
	commands, to, err := os.Pipe()
	t.check(err)
	from, replies, err := os.Pipe()
	t.check(err)
	t.to, t.from, t.replies, cmd.ExtraFiles = to, from, bufio.NewReader(from), []*os.File{commands, replies}
	t.check(cmd.Start())
	t.check(commands.Close())
	t.check(replies.Close())
	t.tb.Cleanup(func() {
		_ = to.Close() // That tells it to quit.
		stuck := time.AfterFunc(patience/4, func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait()
		stuck.Stop()
		_ = from.Close()
	})
}

// call sends a command and returns its result.
func (t *Tab) call(method, params string) json.RawMessage {
	t.tb.Helper()
	t.calls++
	_, err := fmt.Fprintf(t.to, `{"id":%d,"sessionId":%q,"method":%q,"params":%s}`+"\x00", t.calls, t.session, method, params)
	t.check(err)
	t.check(t.from.SetReadDeadline(time.Now().Add(patience)))
	for {
		text, err := t.replies.ReadBytes(0)
		if err != nil {
			t.tb.Fatalf("waiting for Chromium to answer %s: %v", method, err)
		}
		var m struct {
			ID                    int
			Method                string
			Params, Result, Error json.RawMessage
		}
		t.check(json.Unmarshal(text[:len(text)-1], &m))
		switch {
		case m.Error != nil:
			t.tb.Fatalf("%s: %s", method, m.Error)
		case m.ID == t.calls:
			return m.Result
		case m.Method == "Runtime.consoleAPICalled" || m.Method == "Runtime.exceptionThrown" || m.Method == "Log.entryAdded":
			t.tb.Errorf("the page's console: %s", m.Params)
		case m.Method == "Network.requestWillBeSent":
			var p struct{ Request struct{ URL string } }
			t.check(json.Unmarshal(m.Params, &p))
			if u := p.Request.URL; !strings.HasSuffix(u, "/page.html") && !strings.HasPrefix(u, "data:") {
				t.tb.Errorf("the page asked for %s", u)
			}
		}
	}
}

// Eval returns the value of a JavaScript expression.
func Eval[T bool | string | float64 | []float64 | []string | [][]string](t *Tab, expression string) T {
	t.tb.Helper()
	quoted, err := json.Marshal(expression)
	t.check(err)
	var reply struct {
		Result           struct{ Value T }
		ExceptionDetails json.RawMessage
	}
	t.check(json.Unmarshal(t.call("Runtime.evaluate", `{"returnByValue":true,"awaitPromise":true,"expression":`+string(quoted)+`}`), &reply))
	if reply.ExceptionDetails != nil {
		t.tb.Fatalf("%s: %s", expression, reply.ExceptionDetails)
	}
	return reply.Result.Value
}

// Await waits until a JavaScript expression is true.
func (t *Tab) Await(condition string) {
	t.tb.Helper()
	for deadline := time.Now().Add(patience); !Eval[bool](t, "Boolean("+condition+")"); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) || t.tb.Failed() {
			t.tb.Fatalf("the page never came to %s", condition)
		}
	}
}

// Resize sets the window's width, and lets the page draw itself again.
func (t *Tab) Resize(width int) {
	t.tb.Helper()
	t.call("Emulation.setDeviceMetricsOverride", fmt.Sprintf(`{"width":%d,"height":900,"deviceScaleFactor":1,"mobile":false}`, width))
	Eval[bool](t, `new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))`)
}

// Drag presses the mouse on an element and releases it, at the given parts of
// the element's width. If they are equal that is a click.
func (t *Tab) Drag(selector string, from, to float64) {
	t.tb.Helper()
	box := Eval[[]float64](t, fmt.Sprintf(`(e => { e.scrollIntoView({block: "center"});
		const r = e.getBoundingClientRect(); return [r.x, r.width, r.y + r.height / 2] })(document.querySelector(%q))`, selector))
	for i, kind := range []string{"mousePressed", "mouseMoved", "mouseReleased"} {
		x := box[0] + box[1]*[]float64{from, to, to}[i]
		t.call("Input.dispatchMouseEvent", fmt.Sprintf(`{"type":%q,"x":%g,"y":%g,"button":"left","clickCount":1}`, kind, x, box[2]))
	}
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
	dir := os.Getenv("LEADFOOT_SCREENSHOTS")
	if dir == "" {
		return
	}
	size := Eval[[]float64](t, `[innerWidth, document.documentElement.scrollHeight]`)
	var shot struct{ Data []byte }
	t.check(json.Unmarshal(t.call("Page.captureScreenshot", fmt.Sprintf(
		`{"captureBeyondViewport":true,"clip":{"x":0,"y":0,"width":%g,"height":%g,"scale":1}}`, size[0], size[1])), &shot))
	t.check(os.WriteFile(filepath.Join(dir, name+".png"), shot.Data, 0o666))
}
