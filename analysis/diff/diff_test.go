package diff

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/pprof/profile"

	"leadfoot/analysis/diff/internal/cct"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/analysis/internal/synthetic"
	"leadfoot/recording"
)

// cpuProfile makes a profile like Go's own from counts by path, whose names are
// separated by semicolons.
func cpuProfile(counts map[string]int64) *profile.Profile {
	const period = int64(10 * time.Millisecond)
	cpu := &profile.ValueType{Type: "cpu", Unit: "nanoseconds"}
	p := &profile.Profile{
		SampleType: []*profile.ValueType{{Type: "samples", Unit: "count"}, cpu}, PeriodType: cpu, Period: period,
	}
	locations := map[string]*profile.Location{}
	for path, count := range counts {
		s := &profile.Sample{Value: []int64{count, count * period}}
		for _, name := range slices.Backward(strings.Split(path, ";")) {
			if locations[name] == nil {
				id := uint64(len(locations) + 1)
				f := &profile.Function{ID: id, Name: name}
				locations[name] = &profile.Location{ID: id, Line: []profile.Line{{Function: f}}}
				p.Function, p.Location = append(p.Function, f), append(p.Location, locations[name])
			}
			s.Location = append(s.Location, locations[name])
		}
		p.Sample = append(p.Sample, s)
	}
	return p
}

func encode(tb testing.TB, p *profile.Profile) []byte {
	tb.Helper()
	var data bytes.Buffer
	if err := p.Write(&data); err != nil {
		tb.Fatal(err)
	}
	return data.Bytes()
}

func save(tb testing.TB, path string, data []byte) string {
	tb.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o666)); err != nil {
		tb.Fatal(err)
	}
	return path
}

func saveCounts(tb testing.TB, path string, counts map[string]int64) string {
	tb.Helper()
	return save(tb, path, encode(tb, cpuProfile(counts)))
}

func compare(tb testing.TB, a, b string, o Options) *Report {
	tb.Helper()
	r, err := Compare(a, b, o)
	if err != nil {
		tb.Fatal(err)
	}
	return r
}

func TestText(t *testing.T) {
	t.Chdir(t.TempDir())
	a := saveCounts(t, "a.pprof", map[string]int64{
		"main.main;main.load;main.parse": 500, "main.main;main.sum": 400, "runtime.gcBgMarkWorker": 100,
	})
	b := saveCounts(t, "b.pprof", map[string]int64{
		"main.main;main.retry;main.load;main.parse": 500, "main.main;main.sum": 400, "runtime.gcBgMarkWorker": 350,
	})
	var text strings.Builder
	if err := compare(t, a, b, Options{}).WriteText(&text, TextOptions{}); err != nil {
		t.Fatal(err)
	}
	const want = `A: a.pprof (from pprof)
B: b.pprof (from pprof)

                      A       B   Change
CPU time         10.0 s  12.5 s  +2.50 s   +25%
  application    9.00 s  9.00 s      0 s    +0%
  collector      1.00 s  3.50 s  +2.50 s  +250%
    mark worker  1.00 s  3.50 s  +2.50 s  +250%

The trees overlap by 42%. 2 changes bring the overlap to 100% (target 90%).

#  Kind    Function                 Change  Overlap
1  insert  main.retry                  0 s      82%
      new frame over 5.00 s of old work
      from main.main
2  weight  runtime.gcBgMarkWorker  +2.50 s     100%
      1.00 s to 3.50 s in its own code; GC mark worker

With fewer than 3 runs a side, a change of under 20% counts as noise.
`
	if text.String() != want {
		t.Errorf("got:\n%s", &text)
	}
	r := compare(t, a, b, Options{Target: 0.7, Sample: "samples"})
	if len(r.Changes) != 1 || len(r.Shape.Changes) != 1 || len(r.Weights.Changes) != 1 ||
		r.Weights.Changes[0].Delta != 250 {
		t.Errorf("with a lower target, in samples: %+v", r)
	}
}

func TestNamesStayText(t *testing.T) {
	dir := t.TempDir()
	name := "</script><img src=x onerror=alert(1)>\"\x1b[2J\u009b\u202e\n" + strings.Repeat("long/", 40)
	a := saveCounts(t, filepath.Join(dir, "a"), map[string]int64{name + ";" + name + "old": 500})
	b := saveCounts(t, filepath.Join(dir, "b"), map[string]int64{name + ";" + name + "new": 500})
	r := compare(t, a, b, Options{})
	r.A.Name, r.B.Name = "<img>", "\x1b"
	var text, page, data strings.Builder
	if err := errors.Join(r.WriteText(&text, TextOptions{}), r.WriteHTML(&page), r.WriteJSON(&data)); err != nil {
		t.Fatal(err)
	}
	for _, output := range []string{text.String(), page.String(), data.String()} {
		if strings.ContainsAny(output, "\x1b\u009b\u202e") {
			t.Errorf("a code is raw in %.200q", output)
		}
	}
	for line := range strings.Lines(text.String()) {
		if strings.Contains(line, "\x1b") || utf8.RuneCountInString(line) > figure.Columns+1 {
			t.Errorf("line %q", line)
		}
	}
	if html := page.String(); strings.Contains(html, "<img") || strings.Contains(html, "ZgotmplZ") ||
		!strings.Contains(html, `"rename"`) {
		t.Errorf("page:\n%s", html)
	}
}

func TestFolderOfRuns(t *testing.T) {
	dir := t.TempDir()
	for run := range int64(5) {
		// wild varies far more than it differs.
		saveCounts(t, fmt.Sprintf("%s/a/%d.pprof", dir, run),
			map[string]int64{"m;steady": 5000 + run, "m;wild": 1000 + 2000*run})
		saveCounts(t, fmt.Sprintf("%s/b/%d.pprof", dir, run),
			map[string]int64{"m;steady": 5500 + run, "m;wild": 3000 + 2000*run})
	}
	save(t, dir+"/a/notes.txt", []byte("not a run"))
	r := compare(t, dir+"/a", dir+"/b", Options{})
	if r.A.Runs != 5 || len(r.Changes) != 1 || r.Changes[0].function() != "steady" {
		t.Errorf("%d runs, changes %+v", r.A.Runs, r.Changes)
	}
}

// profiled makes a recording with one stack.
func profiled(t *testing.T, source recording.Source) []byte {
	t.Helper()
	run := synthetic.Usual()
	run.Edit = func(e recording.Event) recording.Event {
		if h, ok := e.(recording.Header); ok {
			h.Source = source
			return h
		}
		return e
	}
	run.More = []recording.Event{
		recording.Profiling{Period: time.Millisecond, Callers: true},
		recording.Location{ID: 1, Frames: []recording.Frame{{Function: "main.main"}}},
		recording.StackSamples{{At: synthetic.Start, Used: time.Millisecond, Stack: []uint32{1}}},
	}
	return run.Bytes(t)
}

func TestTruncationComesFirst(t *testing.T) {
	t.Chdir(t.TempDir())
	whole := profiled(t, recording.Simulated)
	r := compare(t, save(t, "a.lfr", whole),
		save(t, "cut.lfr", append(slices.Clone(whole), whole[len(whole)/2:][:9]...)), Options{})
	var text strings.Builder
	if err := r.WriteText(&text, TextOptions{}); err != nil ||
		!strings.HasPrefix(text.String(), "Warning: cut.lfr is cut short") {
		t.Errorf("%v:\n%s", err, &text)
	}
}

func TestWithinNoiseOnlyIfChanceExplainsIt(t *testing.T) {
	for overlap, want := range map[float64]string{0.33: "is unexplained.", 0.6: "is within noise."} {
		r := Report{ChanceOverlap: 0.53, Target: 0.9, Changes: []Change{{Overlap: overlap}}, result: &cct.Result{}}
		if got := r.summary(); !strings.HasSuffix(got, want) {
			t.Error(got)
		}
	}
}

func TestBadInput(t *testing.T) {
	t.Chdir(t.TempDir())
	good := encode(t, cpuProfile(map[string]int64{"main.main": 100}))
	heap := cpuProfile(map[string]int64{"main.main": 100})
	heap.SampleType = []*profile.ValueType{{Type: "inuse_objects", Unit: "count"}, {Type: "inuse_space", Unit: "bytes"}}
	simulated := profiled(t, recording.Simulated)
	for name, data := range map[string][]byte{
		"cpu": good, "heap": encode(t, heap), "cut": good[:len(good)/2], "empty": nil, "words": []byte("hello\n"),
		"idle": encode(t, cpuProfile(nil)), "negative": encode(t, cpuProfile(map[string]int64{"f": -1})),
		"plain.lfr": synthetic.Usual().Bytes(t), "sim.lfr": simulated, "real.lfr": profiled(t, recording.Measured),
		"stub.lfr": simulated[:20], "bare/notes.txt": nil, "mixed/a.lfr": simulated, "mixed/b.pprof": good,
	} {
		save(t, name, data)
	}
	for _, tc := range [][3]string{
		{"cpu", "heap", "no sample type in common: cpu has samples (count), cpu (nanoseconds), " +
			"and heap has inuse_objects"},
		{"cpu", "cut", "cut is neither a recording nor a pprof profile, or is damaged"},
		{"empty", "cpu", "empty is neither"},
		{"words", "cpu", "words is neither"},
		{"cpu", "missing", "missing: no such file"},
		{"cpu", "idle", "idle has no samples"},
		{"cpu", "negative", "negative has negative weights"},
		{"sim.lfr", "plain.lfr", `plain.lfr: the recording has no profile; make one with "leadfoot run --profile"`},
		{"sim.lfr", "real.lfr", "sim.lfr is simulated and real.lfr is measured"},
		{"sim.lfr", "stub.lfr", "stub.lfr: the recording's header is cut off"},
		{"cpu", "bare", "bare holds no recording or profile"},
		{"cpu", "mixed", "mixed mixes runs that are simulated with runs that are from pprof"},
	} {
		if _, err := Compare(tc[0], tc[1], Options{}); err == nil || !strings.Contains(err.Error(), tc[2]) {
			t.Errorf("%s against %s: %v", tc[0], tc[1], err)
		}
	}
	if _, err := Compare("cpu", "cpu", Options{Sample: "energy"}); err == nil ||
		!strings.Contains(err.Error(), "choose from samples") {
		t.Errorf("asking for energy: %v", err)
	}
	for other, want := range map[string]string{"sim.lfr": "joules", "cpu": "seconds"} {
		if r := compare(t, "sim.lfr", other, Options{}); r.Units != want || r.Overlap != 1 {
			t.Errorf("a recording against %s: overlap %v in %s", other, r.Overlap, r.Units)
		}
	}
}

// bigProfiles saves two noisy profiles of a random tree. In the second, some
// functions are slower, one has a wrapper and one a new name.
func bigProfiles(tb testing.TB, nodes int) (before, after string) {
	tb.Helper()
	rng := rand.New(rand.NewPCG(1, 1))
	paths, counts := []string{"main.main"}, [2]map[string]int64{{}, {}}
	for len(counts[0]) < nodes {
		path := fmt.Sprintf("%s;pkg.F%dx", paths[rng.IntN(len(paths))], rng.IntN(nodes/10))
		paths, counts[0][path] = append(paths, path), 1+int64(20*rng.ExpFloat64())
	}
	edit := strings.NewReplacer(paths[2], paths[2]+";pkg.Wrapper", paths[5], paths[5]+"Renamed")
	for i, path := range paths[1:] {
		count := counts[0][path] + rng.Int64N(5)
		if i%(nodes/20) == 0 {
			count += int64(nodes / 2)
		}
		counts[1][edit.Replace(path)] += count
	}
	dir := tb.TempDir()
	return saveCounts(tb, filepath.Join(dir, "a.pprof"), counts[0]), saveCounts(tb,
		filepath.Join(dir, "b.pprof"), counts[1])
}

// BenchmarkDiff goes from files to text, beside pprof on the same files.
func BenchmarkDiff(b *testing.B) {
	pprof, err := exec.CommandContext(b.Context(), "go", "tool", "-n", "pprof").Output()
	if err != nil {
		b.Fatal(err)
	}
	for _, nodes := range []int{10_000, 100_000} {
		before, after := bigProfiles(b, nodes)
		b.Run(fmt.Sprintf("nodes=%d/tool=leadfoot", nodes), func(b *testing.B) {
			for b.Loop() {
				r := compare(b, before, after, Options{})
				if err := r.WriteText(io.Discard, TextOptions{}); err != nil || len(r.Shape.Changes) == 0 ||
					len(r.Weights.Changes) == 0 {
					b.Fatalf("%v: %+v", err, r.Changes)
				}
			}
		})
		b.Run(fmt.Sprintf("nodes=%d/tool=pprof", nodes), func(b *testing.B) {
			for b.Loop() {
				if err := exec.CommandContext(b.Context(), string(bytes.TrimSpace(pprof)), "-diff_base", before,
					"-top", after).Run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
