package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"leadfoot/analysis"
	"leadfoot/internal/test/testtarget"
)

func TestModelRefusals(t *testing.T) {
	t.Parallel()
	runScripts(t, "model")
}

func TestModelWritesABoardThatCanBeSimulated(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	churn, dir := testtarget.Churn(t, testtarget.Options{}), t.TempDir()
	output := func(args ...string) string {
		text, err := leadfootIn(t, dir, append(args, "--", churn, "-trees=600", "-workers=1")...).Output()
		if t.Logf("%s", text); err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	model := []string{"model", "--board=sim:pi4,governor=ondemand", "--rounds=3", "--warmup=0", "-o", "my board"}
	text := output(model...)
	for _, want := range []string{"Simulated on sim:pi4, board input", "the collector waits", "\n 1400 MHz"} {
		if !strings.Contains(text, want) {
			t.Errorf("the report lacks %q", want)
		}
	}

	// The same command reports on the same runs, and replaces the board.
	var m analysis.Model
	if err := json.Unmarshal([]byte(output(append(model, "--format=json")...)), &m); err != nil {
		t.Fatal(err)
	}
	// The board idles at 3.06 W, and a busy core adds 0.35 W at the lowest clock.
	if len(m.Caps) != 9 || len(m.Clocks) != 4 || m.Clocks[1].KHz != 900_000 || m.IdlePowerW < 3 || m.IdlePowerW > 3.1 {
		t.Errorf("%+v", m)
	}
	folders, _ := filepath.Glob(dir + "/leadfoot-model-*")
	if len(folders) != 1 || outputOf(t, "report", folders[0]) != text ||
		!strings.Contains(outputOf(t, "report", folders[0], "--baseline=baseline"), "always:900MHz") {
		t.Errorf("a report on %q is not the model, or with --baseline not the experiment", folders)
	}
	if text := output("run", "--board=sim:my board", "--policy=cap:700MHz", "-o", "run.lfr"); text == "" {
		t.Error("the program printed nothing")
	}
	r, err := analyzeRecording(dir + "/run.lfr")
	if err != nil || *r.Board != "sim:my board" || *r.IdlePowerW < 3 || *r.IdlePowerW > 3.1 {
		t.Errorf("%+v: %v", r, err)
	}
}
