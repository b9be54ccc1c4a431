package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"leadfoot/internal/goruntime/gcevents"
	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
)

// forEachSource runs a test with each of the sources that this user can have.
func forEachSource(t *testing.T, sources []string, test func(t *testing.T, source string)) {
	t.Helper()
	for _, source := range sources {
		t.Run(source, func(t *testing.T) {
			needSource(t, source)
			test(t, source)
		})
	}
}

func needSource(t *testing.T, source string) {
	t.Helper()
	for _, v := range sourceVerdicts() {
		if v.Source == source && v.Err != nil {
			testenv.Unavailable(t, v.Err.Error())
		}
	}
}

var sourceVerdicts = sync.OnceValue(gcevents.Check)

var (
	exactSources = []string{"ebpf", "watch", "poll"}
	everySource  = []string{"ebpf", "watch", "poll", "gctrace"}
)

func TestWithGCTraceEveryCycleIsSeenAndStderrArrivesWhole(t *testing.T) {
	skipIfShort(t)
	churn := testtarget.Churn(t, testtarget.Options{Stripped: true, PIE: true})
	forEachSource(t, everySource, func(t *testing.T, source string) {
		t.Helper()
		v := invoke(t, "--quiet", "--with-gctrace", "--events", source, "--", churn, "-stderr", "-cycles", "100")
		v.finish(0)
		var want strings.Builder
		for n := range printed(t, v.stdout.String(), "lines") {
			fmt.Fprintln(&want, "line", n+1)
		}
		if v.stderr.String() != want.String() {
			t.Errorf("standard error is not what the program wrote:\n%s", &v.stderr)
		}
		r := v.report()
		if numGC := printed(t, v.stdout.String(), "numgc"); len(r.Cycles) != numGC || r.MissedCycles != 0 {
			t.Fatalf("%d cycles and %d missed, but NumGC is %d; %v", len(r.Cycles), r.MissedCycles, numGC, r.Warnings)
		}
		if r.Events != source || r.Source != "simulated" || !r.Cycles[0].Forced || r.warns("gctrace_disagrees") {
			t.Errorf("events %s, source %s, first cycle %+v, warnings %v", r.Events, r.Source, r.Cycles[0], r.Warnings)
		}
		if source == "ebpf" && r.warns("cycles_from_gctrace") {
			t.Errorf("gctrace had to stand in: %v", r.Warnings)
		}
		for i, c := range r.Cycles {
			if c.Number != i+1 || c.EnergyJ == nil || *c.EnergyJ <= 0 {
				t.Fatalf("cycle %d is %+v; %v", i+1, c, r.Warnings)
			}
		}
	})
}

// runFamily runs testdata/programs/family under a source and with gctrace, and
// returns its output.
func runFamily(t *testing.T, source string, command ...string) (v *invocation, stdout string) {
	t.Helper()
	v = invoke(t, append([]string{"--quiet", "--with-gctrace", "--events", source, "--"}, command...)...)
	input, output := v.startUntilReady()
	// These two must read the program's count while it is there. Where standard
	// error is shared, nothing else says whose the last line is.
	if source == "poll" || source == "gctrace" {
		awaitFor(t, "the fifth cycle", func() bool {
			return v.report().counted() >= 5
		})
	}
	if err := input.Close(); err != nil {
		t.Fatal(err)
	}
	v.finish(0)
	return v, readAll(t, output)
}

func TestChildrensCyclesAreNotCounted(t *testing.T) {
	skipIfShort(t)
	churn, family := testtarget.Churn(t, testtarget.Options{}),
		testtarget.Build(t, "testdata/programs/family", testtarget.Options{})
	forEachSource(t, everySource, func(t *testing.T, source string) {
		t.Helper()
		v, stdout := runFamily(t, source, family, churn, "-cycles", "10")
		r := v.report()
		if len(r.Cycles) != printed(t, stdout, "numgc") || r.MissedCycles != 0 || !r.warns("other_go_processes") ||
			v.stderr.Len() > 0 {
			t.Errorf("%+v\n%s%s", r, stdout, &v.stderr)
		}
		for _, c := range r.Cycles {
			if !c.Forced {
				t.Errorf("cycle %d is a child's", c.Number)
			}
		}
	})
}

func TestAProgramThatBecomesAnotherIsNamed(t *testing.T) {
	skipIfShort(t)
	churn, family := testtarget.Churn(t, testtarget.Options{}),
		testtarget.Build(t, "testdata/programs/family", testtarget.Options{})
	forEachSource(t, everySource, func(t *testing.T, source string) {
		t.Helper()
		v, _ := runFamily(t, source, family, "-exec", churn, "-cycles", "50")
		if r := v.report(); len(r.Cycles) != 5 || r.MissedCycles != 0 || !r.warns("program_replaced") ||
			v.stderr.Len() > 0 {
			t.Errorf("%d cycles, %d missed, %v\n%s", len(r.Cycles), r.MissedCycles, r.Warnings, &v.stderr)
		}
	})
}

func TestWrappersAreFollowed(t *testing.T) {
	churn := testtarget.Churn(t, testtarget.Options{Stripped: true})
	for name, script := range map[string]string{
		"exec":   `exec "$0" -cycles 20`,
		"fork":   `ls / >/dev/null; "$0" -cycles 20; echo done >/dev/stderr`,
		"nested": `env A=1 sh -c '"$0" -cycles 20 | cat' "$0" & wait`,
	} {
		t.Run(name, func(t *testing.T) {
			v := invoke(t, "--quiet", "--", "sh", "-c", script, churn)
			v.finish(0)
			if r := v.report(); r.counted() != printed(t, v.stdout.String(), "numgc") ||
				v.stderr.Len() > len("done\n") {
				t.Errorf("%d cycles, %v\n%s%s", len(r.Cycles), r.Warnings, &v.stdout, &v.stderr)
			}
		})
	}
}

func TestAnOrdinaryUserGetsTheBestSourceLeft(t *testing.T) {
	setting, err := os.ReadFile("/proc/sys/kernel/perf_event_paranoid")
	if err != nil {
		t.Fatal(err)
	}
	want := "poll"
	if level, _ := strconv.Atoi(strings.TrimSpace(string(setting))); level <= 2 {
		needSource(t, "watch")
		want = "watch"
	}
	v := invoke(t, "--", testtarget.Churn(t, testtarget.Options{Stripped: true, PIE: true}), "-cycles", "20")
	v.asOrdinaryUser()
	v.finish(0)
	if r := v.report(); r.Events != want || r.counted() != printed(t, v.stdout.String(), "numgc") ||
		!strings.Contains(v.stderr.String(), "ebpf") {
		t.Errorf("%d cycles from %s, want %s\n%s%s", len(r.Cycles), r.Events, want, &v.stdout, &v.stderr)
	}
}

func TestGoRunAndGoTestExec(t *testing.T) {
	skipIfShort(t)
	for verb, source := range map[string]string{
		"run": "package main\nimport \"runtime\"\nfunc main() { runtime.GC(); runtime.GC(); runtime.GC() }",
		"test": "package p\nimport (\"runtime\"; " +
			"\"testing\")\nfunc TestGC(*testing.T) { runtime.GC(); runtime.GC(); runtime.GC() }",
	} {
		v := invoke(t)
		file := "p_" + verb + ".go"
		if err := os.WriteFile(filepath.Join(v.Dir, file), []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command("go", verb, "-exec", "leadfoot run -o run.lfr --", file)
		cmd.Dir, cmd.Env = v.Dir, v.Env
		if text, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("go %s: %v\n%s", verb, err, text)
		}
		if r := v.report(); r.counted() != 3 {
			t.Errorf("go %s: %d cycles, %v", verb, len(r.Cycles), r.Warnings)
		}
	}
}

func TestARunningProcessIsMeasuredAfterItsBinaryIsGone(t *testing.T) {
	skipIfShort(t)
	churn := testtarget.Churn(t, testtarget.Options{Stripped: true, PIE: true})
	service := invoke(t)
	service.Path, service.Args = churn, []string{churn, "-stdin"}
	input, output := service.startUntilReady()
	if err := os.Remove(churn); err != nil {
		t.Fatal(err)
	}
	forEachSource(t, exactSources, func(t *testing.T, source string) {
		t.Helper()
		if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); len(scope) > 0 && scope[0] != '0' {
			testenv.NeedRoot(t, "reading a process that is not our child")
		}
		v := invoke(t, "--events", source, "--pid", strconv.Itoa(service.Process.Pid), "--duration", "1s")
		v.finish(0)
		if r := v.report(); len(r.Cycles) == 0 || r.Cycles[0].Number == 1 || r.Cycles[0].StartS < 0 ||
			r.DurationS < 1 || r.EnergyJ == nil {
			t.Errorf("%+v", r)
		}
	})
	err := input.Close()
	printed(t, readAll(t, output), "numgc")
	if err := errors.Join(err, service.Wait()); err != nil || service.stderr.Len() > 0 {
		t.Errorf("the service ended with %v\n%s", err, &service.stderr)
	}
}
