//go:build slow

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"leadfoot/internal/test/browser"
	"leadfoot/internal/test/pagetest"
	"leadfoot/internal/test/testtarget"
)

// checkPage checks the page of a recording or a folder, and that each other format for people can be written.
func checkPage(t *testing.T, name, path, picture string, leastFigures int) *browser.Tab {
	t.Helper()
	as := func(format string) []byte { return []byte(outputOf(t, "report", "--format", format, path)) }
	for format, start := range map[string]string{"markdown": "### ", "pdf": "%PDF-", "svg": "<?xml"} {
		if out := string(as(format)); !strings.HasPrefix(out, start) {
			t.Errorf("as %s it starts with %.20q", format, out)
		}
	}
	return pagetest.Check(t, name, pagetest.Report{HTML: as("html"), JSON: as("json"), Text: as("text")}, picture,
		leastFigures)
}

func TestSlowPageOfEachCommand(t *testing.T) {
	t.Parallel()
	churn := []string{"--", testtarget.Churn(t, testtarget.Options{}), "-trees=400", "-workers=1"}
	board := steadyMeterBoard(t)
	const simulated, rounds = " --board=sim:pi4 ", " --rounds=4 --warmup=0 "
	for name, c := range map[string]struct {
		args, picture, badge string
		figures              int
	}{
		"run":      {"run -o out --policy=cap:900MHz" + simulated, "cost", "simulated", 5},
		"no-meter": {"run -o out --meter=none --root=" + board, "timeline", "no meter", 2},
		"ab": {"ab -o out --arm=GOGC=400 --arm=policy=cap:900MHz --controls" + simulated + rounds,
			"change", "simulated", 100},
		"ab-measured": {"ab -o out --arm=GOGC=400 --meter=hwmon --idle=200ms --cool-wait=0 --root=" + board + rounds,
			"change", "measured", 30},
		"model": {"model --dir=out" + simulated + rounds, "cap", "simulated", 70},
		"tune":  {"tune -o out --time=15s --limit=memory=200MiB --battery=10" + simulated, "memory", "simulated", 3},
	} {
		t.Run(name, func(t *testing.T) {
			dir, args := t.TempDir(), append(strings.Fields(c.args), churn...)
			if err := leadfootIn(t, dir, args...).Run(); err != nil {
				t.Fatal(err)
			}
			tab := checkPage(t, name, filepath.Join(dir, "out"), c.picture, c.figures)
			if badge := browser.Eval[string](tab, `document.querySelector(".badge").textContent`); badge != c.badge {
				t.Errorf("the page says that it is %s", badge)
			}
		})
	}
}

// Release 5bc773b read these from a meter on a serial port, from a meter's file, and under a service's load.
func TestSlowPagesOfFormat1(t *testing.T) {
	t.Parallel()
	checkPage(t, "serial", format1+"serial.lfr", "cost", 2)
	checkPage(t, "imported", format1+"log.lfr", "cost", 2)
	checkPage(t, "service", format1+"experiment", "change", 30)
}

func TestSlowPageOfASuite(t *testing.T) {
	t.Parallel()
	churn, dir := testtarget.Churn(t, testtarget.Options{}), t.TempDir()
	if err := leadfootIn(t, dir, "ab", "-o", "out", "--board=sim:pi4", "--rounds=3", "--warmup=0",
		"--arm=GOGC=400", "--program", "short="+churn+" -trees=100", "--program", "long="+churn+" -trees=300",
	).Run(); err != nil {
		t.Fatal(err)
	}
	checkPage(t, "suite", filepath.Join(dir, "out"), "suite-plot", 40)
}

func TestSlowPagesOfBenchmarks(t *testing.T) {
	t.Parallel()
	c := newCheckout(t)
	_, alone := c.bench(0, "--bench", "Timer", "--time", "1ms")
	checkPage(t, "bench-alone", alone, "change", 12)

	// With so wide a limit the rounds end with a verdict, however busy the machine is.
	_, against := c.bench(0, "--bench", "Timer", "--against", "main", "--max-cost", "1000%")
	checkPage(t, "bench", against, "change", 12)
}
