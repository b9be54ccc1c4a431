package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"golang.org/x/term"

	"leadfoot/analysis"
	"leadfoot/harness"
	"leadfoot/internal/text/plaintext"
	"leadfoot/internal/warning"
)

// A roundsView shows progress: on a terminal in one line that is rewritten for
// each run, and elsewhere in a line for each round.
type roundsView struct {
	w     io.Writer
	round int
	// width is zero unless w is a terminal.
	width int
}

func newRoundsView(w io.Writer) *roundsView {
	v := &roundsView{w: w, round: -1}
	if f, ok := w.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		v.width, _, _ = term.GetSize(int(f.Fd()))
	}
	return v
}

func (v *roundsView) show(p harness.ExperimentProgress) {
	v.clear()
	if v.round < 0 && p.Resumed > 0 && p.Rounds == 0 {
		fmt.Fprintf(v.w, "Resuming %s after run %d.\n", plaintext.Terminal(p.Dir), p.Resumed)
	} else if v.round < 0 && p.Resumed > 0 {
		fmt.Fprintf(v.w, "Resuming %s: %d of %d runs are done.\n", plaintext.Terminal(p.Dir), p.Resumed, p.Total)
	}
	if p.Failure != "" {
		fmt.Fprintf(v.w, "A run failed and is left out: %s\n", plaintext.Terminal(p.Failure))
	}
	if v.round == 1 && p.Round == 2 {
		v.reviewFirstRound(p.Dir)
	}
	if p.Note != "" {
		fmt.Fprintln(v.w, plaintext.Terminal(p.Note))
	}
	line := fmt.Sprint("Round ", p.Round)
	switch {
	case p.Round == 0:
		line = "Warming up"
	case p.Rounds > 0:
		line += fmt.Sprint(" of ", p.Rounds)
	case p.Purpose != "":
		line += " (" + plaintext.Terminal(p.Purpose) + ")"
	}
	if p.Remaining > 0 && p.Rounds == 0 {
		line += fmt.Sprintf(", at most %v left", max(p.Remaining.Round(time.Second), time.Second))
	} else if p.Remaining > 0 {
		line += fmt.Sprintf(", about %v left", max(p.Remaining.Round(time.Second), time.Second))
	}
	if v.width > 0 {
		fmt.Fprintf(v.w, "%.*s", v.width-1, line+": "+plaintext.Terminal(p.Arm))
	} else if p.Round != v.round {
		fmt.Fprintln(v.w, line)
	}
	v.round = p.Round
}

// reviewFirstRound tells of a hot board, a bad meter or an overridden setting
// early, so that the user does not wait hours for a useless result.
func (v *roundsView) reviewFirstRound(dir string) {
	soFar, err := analysis.AnalyzeExperiment(dir)
	if err != nil {
		return // The report at the end will meet it too.
	}
	for _, w := range soFar.Warnings {
		if warning.SettingIgnored.Is(w) {
			fmt.Fprintln(v.w, "Warning:", plaintext.Terminal(w.Message))
		}
	}
	lost := slices.DeleteFunc(soFar.Trials, func(t analysis.Trial) bool { return t.LeftOutReason == "" })
	if len(lost) > 0 {
		fmt.Fprintf(v.w, "Of the first round's %d runs, %d will not count: %s\n", len(soFar.Trials), len(lost),
			plaintext.Terminal(lost[0].LeftOutReason))
	}
}

func (v *roundsView) clear() {
	if v.width > 0 && v.round >= 0 {
		fmt.Fprint(v.w, "\r\x1b[K")
	}
}
