package analysis_test

import (
	"bytes"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/analysis/internal/synthetic"
	"leadfoot/internal/plan"
	"leadfoot/internal/test/testenv"
	"leadfoot/recording"
)

const longName = "GOGC=200 GOMAXPROCS=2 GOMEMLIMIT=%dMiB GODEBUG=madvdontneed=1"

// manyArms has 19. The one that saves most comes late, and two differ only in the middle of a long name.
func manyArms(t *testing.T) *analysis.Experiment {
	t.Helper()
	p := twoArms(fmt.Sprintf(longName, 256))
	p.Rounds, p.Arms = 5, append(p.Arms, plan.Arm{Name: fmt.Sprintf(longName, 512)})
	for mHz := 2000; mHz >= 600; mHz -= 100 {
		p.Arms = append(p.Arms, plan.Arm{Name: fmt.Sprintf("cap:%dMHz", mHz)})
	}
	p.Arms = append(p.Arms, plan.Arm{Name: "GOGC=400"})
	return analyzeExperiment(t, experimentFolder(t, p, func(trial plan.Trial, run *synthetic.Run, _ *recording.Trial) {
		run.Cycles, run.Mark = 12, run.Mark+time.Duration(trial.Arm)*time.Millisecond
		if trial.Arm == 18 {
			run.Cycles = 2
		}
		run.Edit = editing(func(e recording.Exit) recording.Event {
			e.Usage = &recording.Usage{PeakMemoryBytes: int64(20+trial.Arm) << 20}
			return e
		})
	}))
}

// noisySweep has three rounds, in which each arm takes from a fifth to five times as long as the baseline.
func noisySweep(t *testing.T) *analysis.Experiment {
	t.Helper()
	p := twoArms("GOGC=200")
	p.Rounds, p.Arms = 3, append(p.Arms, plan.Arm{Name: "GOGC=400"})
	return analyzeExperiment(t, experimentFolder(t, p, func(trial plan.Trial, run *synthetic.Run, _ *recording.Trial) {
		if run.Cycles = 10; trial.Arm > 0 {
			run.Cycles = []int{1, 12, 50}[(trial.Round+trial.Arm)%3] + trial.Arm
		}
	}))
}

type plotter interface {
	WritePlot(io.Writer, analysis.PlotOptions) error
}

func plotOf(t *testing.T, of plotter, o analysis.PlotOptions) []byte {
	t.Helper()
	return written(t, func(w io.Writer) error { return of.WritePlot(w, o) })
}

// labelsOf returns each text of a plot.
func labelsOf(t *testing.T, of plotter, o analysis.PlotOptions) (labels []string) {
	t.Helper()
	for _, m := range regexp.MustCompile(`>([^<]+)</text>`).FindAllSubmatch(plotOf(t, of, o), -1) {
		labels = append(labels, string(m[1]))
	}
	return labels
}

func TestNoisyRoundsDoNotStretchTheAxes(t *testing.T) {
	e := noisySweep(t)
	if top := e.Arms[1].EnergyChange.High; top < 100 {
		t.Fatalf("the interval ends at %g, which is not noisy", top)
	}
	for _, name := range []string{"change", "frontier"} {
		for _, label := range labelsOf(t, e, analysis.PlotOptions{Name: name}) {
			if tick, err := strconv.ParseFloat(label, 64); err == nil && tick > 100 {
				t.Errorf("the plot %s has a tick at %g%%", name, tick)
			}
		}
	}
	text := written(t, func(w io.Writer) error { return e.WriteText(w, analysis.TextOptions{}) })
	if !bytes.Contains(text, []byte("% [too few rounds]")) || regexp.MustCompile(`\+\d{4}`).Match(text) {
		t.Errorf("%s", text)
	}
}

func TestArmsThatDifferWithinALongNameGetTwoLabels(t *testing.T) {
	labels := labelsOf(t, manyArms(t), analysis.PlotOptions{Name: "change"})
	for _, part := range []string{"=256MiB", "=512MiB"} {
		if !slices.ContainsFunc(labels, func(l string) bool { return strings.Contains(l, part) }) {
			t.Errorf("no label has %s: %q", part, labels)
		}
	}
}

func TestFromAndToNarrowTheHeapPlot(t *testing.T) {
	run := synthetic.Usual()
	run.Edit = editing(func(c recording.Cycle) recording.Event {
		c.Heap = &recording.Heap{LiveBytes: c.Number << 20}
		return c
	})
	r := analyze(t, run)
	o := analysis.PlotOptions{Name: "heap", From: 500 * time.Millisecond, To: time.Second}
	// Cycles 10 to 20 run in that time, and the axis of the whole run goes from 0 to 40 MB.
	if labels := labelsOf(t, r, o); !slices.Contains(labels, "12") || slices.Contains(labels, "30") {
		t.Errorf("the labels are %q", labels)
	}
	o.Name = "split"
	if err := r.WritePlot(io.Discard, o); err == nil {
		t.Error("a plot that cannot be narrowed ignores From and To")
	}
}

// Poppler is the judge, since it shares no code with our writer.
func TestAPDFHasThePlotsTextAndItsFont(t *testing.T) {
	if _, err := exec.LookPath("pdftotext"); err != nil {
		testenv.Unavailable(t, "this needs pdftotext; on Debian, apt-get install poppler-utils")
	}
	const name = `кэш (a) \ ± 1`
	e := analyzeExperiment(t, experimentFolder(t, twoArms(name), nil))
	pdf := plotOf(t, e, analysis.PlotOptions{Name: "mmu", Format: "pdf"})
	read := func(args ...string) string {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Stdin = bytes.NewReader(pdf)
		out, err := cmd.CombinedOutput()
		if err != nil || bytes.Contains(out, []byte("Error")) {
			t.Fatalf("%s: %v\n%s", args[0], err, out)
		}
		return string(out)
	}
	text := read("pdftotext", "-", "-")
	for _, want := range []string{name, "100 µs", "Left to the program", "Simulated on sim:paper"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	if fonts := read("pdffonts", "-"); !regexp.MustCompile(`Identity-H +yes`).MatchString(fonts) {
		t.Errorf("the font is not embedded:\n%s", fonts)
	}
	for _, hard := range []string{markup, "😀 漢字"} {
		e.Arms[1].Name = hard
		pdf = plotOf(t, e, analysis.PlotOptions{Name: "mmu", Format: "pdf"})
		read("pdftotext", "-", "-")
	}
}
