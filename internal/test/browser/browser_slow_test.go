//go:build slow

package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// errorLog collects the failures that a Tab reports.
type errorLog struct {
	testing.TB
	mu       sync.Mutex
	messages []string
}

//nolint:forbidigo // The signature is that of testing.TB.
func (l *errorLog) Errorf(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.messages = append(l.messages, fmt.Sprintf(format, args...))
}

// want fails the test unless each browser has reported each of the faults.
func (l *errorLog) want(faults ...string) {
	l.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, browser := range []string{"Chromium", "Firefox"} {
		for _, fault := range faults {
			says := func(m string) bool { return strings.Contains(m, browser) && strings.Contains(m, fault) }
			if !slices.ContainsFunc(l.messages, says) {
				l.TB.Errorf("no failure in %s says %q", browser, fault)
			}
		}
	}
	if l.Failed() {
		l.Log(strings.Join(l.messages, "\n"))
	}
}

func inBoth(tb testing.TB, html string, use func(*Tab)) {
	tb.Helper()
	use(Open(tb, []byte(html), narrow))
	InFirefox(tb, []byte(html), narrow, use)
}

func TestSlowGoodPagePasses(t *testing.T) {
	Check(t, []byte(`<!doctype html><style>:root { color-scheme: light dark }</style>
		<p>Text <a href="#end">and a link</a> <span hidden style="color: Canvas">hidden</span>
		<svg width="200" height="60"><rect width="200" height="30" fill="navy"/>
			<text y="20" fill="white">on a shape</text>
			<text y="50" fill="white" stroke="black" paint-order="stroke">with a halo</text></svg>
		<p style="margin-top: 2000px" id="end"><button>Far below</button>
		<script>setTimeout(() => window.ran = true, 50)</script>`), "good", "window.ran")
}

func TestSlowBadPageFails(t *testing.T) {
	log := &errorLog{TB: t}
	Check(log, []byte(`<!doctype html><body style="background: white">
		<img src="absent.png"><div style="width: 500px">Wide</div>
		<p style="color: #777">grey</p><p style="opacity: .3">faded</p>
		<details><summary>More</summary><p style="color: yellow">folded</p></details>
		<svg height="30"><rect width="200" height="30" fill="navy"/><text y="20">drawn</text></svg>
		<button style="outline: none">bare</button><button style="position: fixed; top: -99px">away</button>
		<p style="position: relative"><button>under</button><i style="position: absolute; inset: 0"></i></p>
		<script>console.log("printed"); throw new Error("broken")</script>`), "bad")
	log.want("asked for file:", "logged", "broken",
		"360 pixels, light: the page is 508 pixels wide", "dark: the background rgb(255,255,255) is not dark",
		`"grey" has a contrast of 4.48`, `"faded" has a contrast`, `"folded" has a contrast`, `"drawn" has a contrast`,
		`"bare" has no outline`, `"away" is out of view`, `"under" is covered`)
}

func TestSlowTabStopsAreCounted(t *testing.T) {
	inBoth(t, strings.Repeat("<button>a</button>", maxTabStops), (*Tab).checkTabStops)
	for _, html := range []string{
		strings.Repeat("<button>a</button>", maxTabStops+1),
		`<button onkeydown="event.preventDefault()">a trap</button>`,
	} {
		log := &errorLog{TB: t}
		inBoth(log, html, (*Tab).checkTabStops)
		log.want("does not get through the page in 40 stops")
	}
}

func TestSlowRequestsFailTheTest(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	for _, html := range []string{
		`<script>fetch("%s", {mode: "no-cors"}).catch(() => {}).then(() => window.done = true)</script>`,
		`<meta http-equiv="Content-Security-Policy" content="img-src 'none'">
			<img src="%s" onerror="window.done = true">`,
	} {
		log := &errorLog{TB: t}
		inBoth(log, fmt.Sprintf(html, server.URL), func(tab *Tab) {
			tab.Await("window.done")
			tab.awaitDrawing()
		})
		log.want(server.URL)
	}
}

func TestSlowKeysAndMouseReachThePage(t *testing.T) {
	keys := []string{"Shift+Tab", "Tab", "Shift+ArrowLeft", " ", "-"}
	for key := range namedKeys {
		if key != "Tab" {
			keys = append(keys, key)
		}
	}
	const html = `<input><input id="second"><script>
		const seen = [];
		second.onkeydown = e => e.key !== "x"; // That cancels the key.
		onkeydown = e => e.key === "Shift" || seen.push((e.shiftKey ? "Shift+" : "") + e.key);
	</script>`
	inBoth(t, html, func(tab *Tab) {
		tab.Click("#second")
		tab.Press(keys...)
		if got := Eval[[]string](tab, "seen"); !slices.Equal(got, keys) {
			t.Errorf("%s: the page saw %q, want %q", tab.browser, got, keys)
		}
		Eval[string](tab, `second.value = ""`)
		tab.Type("(*T).xé +")
		if got := Eval[string](tab, "second.value"); got != "(*T).é +" {
			t.Errorf("%s: the field holds %q", tab.browser, got)
		}
	})
}
