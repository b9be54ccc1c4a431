//go:build slow

package diff

import (
	"bytes"
	"slices"
	"testing"

	"leadfoot/internal/test/browser"
)

func TestSlowFlameGraphZooms(t *testing.T) {
	t.Chdir(t.TempDir())
	a := saveCounts(t, "a", map[string]int64{"main;load;parse": 500, "main;sum": 400, "main;print": 300})
	b := saveCounts(t, "b", map[string]int64{"main;retry;load;parse": 500, "main;sum": 1000, "main;print": 100})
	var html bytes.Buffer
	if err := compare(t, a, b, Options{}).WriteHTML(&html); err != nil {
		t.Fatal(err)
	}
	tab := browser.Open(t, html.Bytes(), 1100)
	tab.Screenshot("diff")
	want := func(frames ...string) {
		t.Helper()
		got := browser.Eval[[]string](tab, `[...document.querySelectorAll("#flame button:not([hidden])")].map(
			b => b.textContent + " " + Math.round(100 * b.offsetWidth / b.parentNode.offsetWidth))`)
		if !slices.Equal(got, frames) {
			t.Errorf("frames and their widths: got %q, want %q", got, frames)
		}
	}
	tab.Click("#flame .insert")
	want("all 100", "main 100", "retry 100", "load 100", "parse 100")
	tab.Click("#flame button")
	want("all 100", "main 100", "print 14", "retry 36", "load 36", "parse 36", "sum 50")
}
