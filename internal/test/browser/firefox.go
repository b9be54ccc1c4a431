package browser

import (
	"bufio"
	"cmp"
	"context"
	_ "embed" // for the preferences
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
)

//go:embed firefox_prefs.js
var firefoxPrefs []byte

// sharedFirefox is the one Firefox of a test binary, since it takes seconds to start. It shows one page at a time.
var sharedFirefox struct {
	sync.Mutex
	session *session
	// input is the standard input of runFirefox. It is kept here so that it stays open until the tests end.
	input io.Closer
}

// runFirefox is a shell script that runs the Firefox $1 with the profile $2. Once its standard
// input is closed, however the tests have ended, it ends Firefox and removes the profile.
const runFirefox = `
trap '' INT PIPE
"$1" --headless --no-remote --profile "$2" --remote-debugging-port 0 --remote-allow-system-access &
exec >/dev/null 2>&1
read -r _
kill $!
wait
rm -rf "$2"`

// reportFailedLoads puts in the log what Firefox would leave out of it.
const reportFailedLoads = `() => {
	const report = address => console.error("the page asked for " + address);
	addEventListener("securitypolicyviolation", e => report(e.blockedURI), true);
	addEventListener("error", e => e.target === window || report(e.target.src ?? e.target.href), true);
}`

// InFirefox shows a page in Firefox, in a window of the given width, while use runs.
func InFirefox(tb testing.TB, html []byte, width int, use func(*Tab)) {
	tb.Helper()
	program := findProgram(tb, "firefox-esr", "firefox")
	sharedFirefox.Lock()
	defer sharedFirefox.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()

	t := &Tab{tb: tb, browser: "Firefox"}
	if sharedFirefox.session == nil {
		t.check(startFirefox(ctx, program))
	}
	f := &firefox{ctx: ctx, session: sharedFirefox.session, tab: t}
	t.driver = f
	created, err := f.call("browsingContext.create", `{"type": "tab"}`)
	t.check(err)
	f.id = created.Context
	defer func() {
		if _, err := f.callOnTab("browsingContext.close", `"promptUnload": false`); err != nil {
			sharedFirefox.session = nil // The next test starts another Firefox.
			t.report(errors.Join(err, sharedFirefox.input.Close()).Error())
		}
	}()
	t.show(html, width)
	use(t)
	t.awaitDrawing() // Events are read only while a command runs.
}

// startFirefox starts Firefox with a new profile, and sets sharedFirefox.
func startFirefox(ctx context.Context, program string) error {
	profile, err := os.MkdirTemp("", "leadfoot-firefox")
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(profile, "user.js"), firefoxPrefs, 0o600); err != nil {
		return err
	}
	cmd := exec.Command("sh", "-c", runFirefox, "sh", program, profile)
	// Without the last variable, a released Firefox ignores the preference for the server of its remote settings.
	cmd.Env = append(os.Environ(), "HOME="+profile, "TMPDIR="+profile, "MOZ_CRASHREPORTER_DISABLE=1",
		"MOZ_REMOTE_SETTINGS_DEVTOOLS=1")
	if sharedFirefox.input, err = cmd.StdinPipe(); err != nil {
		return err
	}
	output, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	limit := time.AfterFunc(timeout, func() { _ = output.Close() }) // That ends readAddress with an error.
	address, err := readAddress(output)
	limit.Stop()
	if err != nil {
		return err
	}
	go func() { _, _ = io.Copy(io.Discard, output) }() // Firefox would stop at a full pipe.

	conn, _, err := websocket.Dial(ctx, address+"/session", nil) //nolint:bodyclose // The library closes it.
	if err != nil {
		return err
	}
	conn.SetReadLimit(-1)
	s := &session{conn: conn}
	for _, command := range [][2]string{
		{"session.new", `{"capabilities": {}}`},
		{"session.subscribe", `{"events": ["log.entryAdded", "network.beforeRequestSent"]}`},
		{"script.addPreloadScript", `{"functionDeclaration": ` + quote(reportFailedLoads) + `}`},
	} {
		if _, err := s.call(ctx, command[0], command[1], func(event) {}); err != nil {
			return err
		}
	}
	sharedFirefox.session = s
	return nil
}

// readAddress reads what Firefox prints, up to the address on loopback at which it listens.
func readAddress(output io.Reader) (string, error) {
	var printed strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if address, ok := strings.CutPrefix(lines.Text(), "WebDriver BiDi listening on "); ok {
			return address, nil
		}
		fmt.Fprintln(&printed, lines.Text())
	}
	return "", fmt.Errorf("the browser did not start. It printed:\n%s", &printed)
}

// firefox drives a tab over WebDriver BiDi.
type firefox struct {
	ctx     context.Context
	session *session
	tab     *Tab
	// id is the tab's browsing context.
	id string
}

func (f *firefox) call(method, params string) (result, error) {
	return f.session.call(f.ctx, method, params, func(e event) {
		switch {
		case f.id == "" || cmp.Or(e.Context, e.Source.Context) != f.id: // It is not from this page.
		case e.Request.URL != "":
			f.tab.reportRequest(e.Request.URL)
		default:
			f.tab.report("the browser logged: " + e.Text)
		}
	})
}

// callOnTab sends a command whose parameters are the tab and the given fields.
func (f *firefox) callOnTab(method, fields string) (result, error) {
	return f.call(method, fmt.Sprintf(`{"context": %q, %s}`, f.id, fields))
}

func (f *firefox) navigate(address string) error {
	_, err := f.callOnTab("browsingContext.navigate", `"wait": "complete", "url": `+quote(address))
	return err
}

func (f *firefox) evaluate(expression string) ([]byte, error) { return f.evaluateIn(f.id, expression) }

func (f *firefox) evaluateIn(id, expression string) ([]byte, error) {
	r, err := f.call("script.evaluate",
		fmt.Sprintf(`{"target": {"context": %q}, "awaitPromise": true, "expression": %s}`, id, quote(expression)))
	return []byte(r.Result.plain()), err
}

func (f *firefox) resize(width int) error {
	_, err := f.callOnTab("browsingContext.setViewport",
		fmt.Sprintf(`"viewport": {"width": %d, "height": %d}`, width, height))
	return err
}

// setDark changes the user's setting from the browser's own window, since BiDi has no command for the scheme.
func (f *firefox) setDark(dark bool) error {
	windows, err := f.call("browsingContext.getTree", `{"moz:scope": "chrome", "maxDepth": 0}`)
	if err != nil {
		return err
	}
	_, err = f.evaluateIn(windows.Contexts[0].Context,
		fmt.Sprintf(`Services.prefs.setIntPref("layout.css.prefers-color-scheme.content-override", %t ? 0 : 1)`, dark))
	return err
}

func (f *firefox) press(key string, shift bool) error {
	around := func(key, inner string) string {
		return fmt.Sprintf(`{"type": "keyDown", "value": %s}, %s {"type": "keyUp", "value": %[1]s}`, quote(key), inner)
	}
	actions := around(cmp.Or(namedKeys[key], key), "")
	if shift {
		const shiftKey = "\ue008"
		actions = around(shiftKey, actions+",")
	}
	return f.perform("key", actions)
}

func (f *firefox) drag(fromX, toX, y float64) error {
	return f.perform("pointer", fmt.Sprintf(`
		{"type": "pointerMove", "x": %g, "y": %g}, {"type": "pointerDown", "button": 0},
		{"type": "pointerMove", "x": %g, "y": %[2]g}, {"type": "pointerUp", "button": 0}`, fromX, y, toX))
}

func (f *firefox) perform(device, actions string) error {
	_, err := f.callOnTab("input.performActions",
		fmt.Sprintf(`"actions": [{"type": %q, "id": %[1]q, "actions": [%s]}]`, device, actions))
	return err
}

func (f *firefox) screenshot() ([]byte, error) {
	r, err := f.callOnTab("browsingContext.captureScreenshot", `"origin": "document"`)
	return r.Data, err
}
