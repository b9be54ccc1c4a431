package main

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
)

const metricsData = "../../sampler/metrics/testdata"

func TestEnergyTimersDivideTheProgramsEnergy(t *testing.T) {
	testenv.NeedRoot(t, "inserting metrics")
	v := invoke(t, "--metric", "energy,cpu_time",
		"--focus", "function=main.heavy", "--focus", "function=main.light", "--",
		testtarget.Build(t, metricsData+"/subject", testtarget.Options{Stripped: true}), "energy")
	before := testenv.Stolen()
	v.finish(0)
	stolen := (testenv.Stolen() - before).Seconds() // A timer counts it, and it may all fall in one function.
	r := v.report()
	if len(r.Metrics) != 4 || r.Metrics[0].Value == nil || !strings.Contains(v.stderr.String(), "function=main.heavy") {
		t.Fatalf("%+v\n%s", r, &v.stderr)
	}
	heavy, light, heavyCPU, lightCPU := *r.Metrics[0].Value,
		*r.Metrics[1].Value, *r.Metrics[2].Value, *r.Metrics[3].Value
	t.Logf("%.3f J and %.3f J for %.3f s and %.3f s, of the program's %.3f J",
		heavy, light, heavyCPU, lightCPU, r.Split.ApplicationJ)
	// The two functions are all that the program does.
	if math.Abs((heavy+light)/r.Split.ApplicationJ-1) > 0.1 || math.Abs(heavy/light/(heavyCPU/lightCPU)-1) > 0.1 ||
		heavyCPU < 2*(lightCPU-stolen) {
		t.Error("the joules do not add up to the program's, or are not shared as the CPU time is")
	}
}

func TestAMistakeInAMetricStopsTheRunBeforeTheProgramStarts(t *testing.T) {
	subject := testtarget.Build(t, metricsData+"/subject", testtarget.Options{Stripped: true})
	v := invoke(t, "--dry-run", "--metric", "calls", "--focus", "function=main.parse", "--", subject, "calls")
	v.asOrdinaryUser()
	if v.finish(0); !strings.Contains(v.stdout.String(), "main.parse entry") ||
		strings.Contains(v.stdout.String(), "\ncalls 1") {
		t.Errorf("the dry run printed:\n%s", &v.stdout)
	}

	testenv.NeedRoot(t, "inserting metrics")
	v = invoke(t, "--metric", "calls", "--focus", "function=main.prase", "--", subject, "calls")
	v.finish(statusOwnFailure)
	_, err := os.Stat(filepath.Join(v.Dir, "run.lfr"))
	if !strings.Contains(v.stderr.String(), "did you mean main.parse") || v.stdout.Len() > 0 || err == nil {
		t.Errorf("the recording: %v\n%s%s", err, &v.stdout, &v.stderr)
	}
}
