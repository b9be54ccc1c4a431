package diff

import (
	"bytes"
	"fmt"
	"html"
	"slices"
	"strings"
	"testing"
)

type counts = map[string]int64

func compareCounts(t *testing.T, a, b counts) *Report {
	t.Helper()
	t.Chdir(t.TempDir())
	return compare(t, saveCounts(t, "a", a), saveCounts(t, "b", b), Options{})
}

func pageOf(t *testing.T, r *Report) []byte {
	t.Helper()
	var page bytes.Buffer
	if err := r.WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	return page.Bytes()
}

func TestPageAnswersFirst(t *testing.T) {
	const main = ", and the main change is "
	for want, b := range map[string]counts{
		"10.0 s in B, and no single change stands above noise.":         {"m;x/y.f": 500, "m;g": 500},
		"20.0 s in B (+100%)" + main + "in y.f (+10.0 s).":              {"m;x/y.f": 1500, "m;g": 500},
		"20.0 s in B (+100%)" + main + "a new call of h (+10.0 s).":     {"m;x/y.f": 500, "m;g": 500, "m;h": 1000},
		"5.00 s in B (-50%)" + main + "that a call of g is gone (-5.00": {"m;x/y.f": 500},
		"10.0 s in B" + main + "that g was renamed to h.":               {"m;x/y.f": 500, "m;h": 500},
		"13.0 s in B (+30%)" + main + "a new call of the garbage collector's runtime.bgsweep (+3.00 s).": {
			"m;x/y.f": 500, "m;h": 500, "runtime.bgsweep": 300,
		},
	} {
		page := html.UnescapeString(string(pageOf(t, compareCounts(t, counts{"m;x/y.f": 500, "m;g": 500}, b))))
		if _, got, _ := strings.Cut(page, "<h1>"); !strings.HasPrefix(got, "CPU time is 10.0 s in A and "+want) {
			t.Errorf("the page opens with %.120q, want %q", got, want)
		}
	}
}

func TestPageHasWhatTheTextHas(t *testing.T) {
	r := compareCounts(t, counts{"m;load;parse": 5000, "m;sum": 4000, "m;print": 300, "runtime.gcBgMarkWorker": 100},
		counts{"m;retry;load;parse": 5000, "m;sum": 9000, "m;print": 600, "runtime.gcBgMarkWorker": 100})
	page := html.UnescapeString(string(pageOf(t, r)))
	want := slices.Concat(r.totals().Texts()...)
	want = append(want, r.summary(), r.weightsSummary(), r.shapeSummary(), r.noiseNote(), "1 more above noise")
	for _, c := range slices.Concat(r.Weights.Changes, r.Shape.Changes) {
		want = append(want, c.Kind+": "+r.detail(c), r.signed(c.Delta), "from "+c.Path[len(c.Path)-2])
	}
	for _, text := range want {
		if !strings.Contains(page, text) {
			t.Errorf("the page lacks %q", text)
		}
	}
}

func TestFlameGraphKeepsTheWidestFrames(t *testing.T) {
	profile := counts{}
	for i := range int64(10) {
		profile[fmt.Sprintf("m;f%d", i)] = 1 + i
	}
	g := compareCounts(t, profile, profile).flameGraph(5)
	var names []string
	for _, name := range g.Name {
		names = append(names, g.Texts[name])
	}
	if !slices.Equal(names, []string{"all", "m", "f7", "f8", "f9"}) ||
		!strings.Contains(g.LeftOut, "leave out 7 frames of 140 ms or less") {
		t.Errorf("the graph has %q, and says %q", names, g.LeftOut)
	}
}
