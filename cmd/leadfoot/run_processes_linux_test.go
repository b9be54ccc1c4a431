package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
	"leadfoot/recording"
)

// cyclesByProcess returns each process's count, missed cycles included, in rising order.
func (v *invocation) cyclesByProcess() (counts []int) {
	v.t.Helper()
	f, err := recording.Open(filepath.Join(v.Dir, "run.lfr"))
	if err != nil {
		v.t.Fatal(err)
	}
	missed, err := recording.All[recording.Missed](f)
	if err := errors.Join(err, f.Close()); err != nil {
		v.t.Fatal(err)
	}
	byPID := map[int]int{}
	for _, c := range recorded[recording.Cycle](v) {
		byPID[c.PID]++
	}
	for _, m := range missed {
		byPID[m.PID] += int(m.Count)
	}
	for _, p := range recorded[recording.Process](v) {
		counts = append(counts, byPID[p.PID])
	}
	slices.Sort(counts)
	return counts
}

// ownCounts returns what the programs printed as "numgc N", in rising order.
func ownCounts(text string) (counts []int) {
	for _, m := range regexp.MustCompile(`(?m)^numgc (\d+)$`).FindAllStringSubmatch(text, -1) {
		n, _ := strconv.Atoi(m[1])
		counts = append(counts, n)
	}
	slices.Sort(counts)
	return counts
}

func TestEveryGoProcessOfAScriptIsCounted(t *testing.T) {
	t.Parallel()
	churn, brief := testtarget.Churn(t, testtarget.Options{}), testtarget.Brief(t, testtarget.Options{})
	for name, script := range map[string]string{
		"a version check, then the service": `"$1" 2; exec "$0" -cycles 20`,
		"two services":                      `"$0" -cycles 10 -rest 1ms & "$0" -cycles 25; wait`,
	} {
		check := func(t *testing.T, v *invocation) {
			t.Helper()
			v.finish(0)
			if got, want := v.cyclesByProcess(), ownCounts(v.stdout.String()); len(want) != 2 ||
				!slices.Equal(got, want) {
				t.Errorf("counted %v, but the runtimes counted %v; %v", got, want, v.report().Warnings)
			}
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			forEachSource(t, exactSources, func(t *testing.T, source string) {
				t.Helper()
				check(t, invoke(t, "--quiet", "--events", source, "--", "sh", "-c", script, churn, brief))
			})
			v := invoke(t, "--quiet", "--", "sh", "-c", script, churn, brief)
			v.asOrdinaryUser()
			check(t, v)
		})
	}
}

func TestTheChildrenOfAGoProgramAreCounted(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	churn := testtarget.Churn(t, testtarget.Options{})
	family := testtarget.Build(t, "testdata/programs/family", testtarget.Options{})
	// Each lives long enough to be found on a busy machine.
	v := invoke(t, "--quiet", "--", family, "sh", "-c", `"$0" -duration 700ms -rest 2ms >&2; true`, churn)
	v.finish(0)
	got, want := v.cyclesByProcess(), ownCounts(v.stdout.String()+v.stderr.String())
	if len(want) != 4 || !slices.Equal(got, want) {
		t.Errorf("counted %v, but the runtimes counted %v", got, want)
	}

	v = invoke(t, "--quiet", "--no-follow", "--", family, churn, "-cycles", "3")
	if v.finish(0); !slices.Equal(v.cyclesByProcess(), []int{5}) {
		t.Errorf("with --no-follow, counted %v", v.cyclesByProcess())
	}
}

func TestTheProgramThatAGoProgramBecomesIsCounted(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	churn, brief := testtarget.Churn(t, testtarget.Options{}), testtarget.Brief(t, testtarget.Options{})
	forEachSource(t, exactSources, func(t *testing.T, source string) {
		t.Helper()
		v := invoke(t, "--quiet", "--events", source, "--", brief, "3", churn, "-duration", "700ms", "-rest", "2ms")
		v.finish(0)
		r, own := v.report(), ownCounts(v.stdout.String())
		if r.counted() != own[0]+own[1] || len(recorded[recording.Process](v)) != 2 || r.warns("program_replaced") {
			t.Errorf("counted %d, but the runtimes counted %v; %v", r.counted(), own, r.Warnings)
		}
	})
}

func TestAChildsWorkDrawsPowerOnASimulatedBoard(t *testing.T) {
	t.Parallel()
	v := invoke(t, "--quiet", "--", "sh", "-c",
		`"$0" 1; sh -c 'i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done'; true`,
		testtarget.Brief(t, testtarget.Options{}))
	v.finish(0)
	// A busy core of sim:pi4 draws at least half a watt above its idle 3.06 W.
	r, cpu := v.report(), recorded[recording.Exit](v)[0].Usage.CPU.Seconds()
	if above := *r.EnergyJ - 3.06*r.DurationS; above < 0.5*cpu {
		t.Errorf("%.3f J above idle, for %.3f s of CPU time", above, cpu)
	}
}

func TestFollowingLeavesASetUserIDProgramItsPrivileges(t *testing.T) {
	testenv.NeedRoot(t, "making a set-user-ID program")
	t.Parallel()
	v := invoke(t, "--quiet", "--", "sh", "-c", `"$0" 1; echo uid $(./id -u)`,
		testtarget.Brief(t, testtarget.Options{}))
	v.asOrdinaryUser()
	prepare := invoke(t)
	prepare.Path, prepare.Args = "/bin/sh", []string{"sh", "-c", `install -m 4755 /usr/bin/id "$0"`, v.Dir}
	prepare.finish(0)
	if v.finish(0); printed(t, v.stdout.String(), "uid") != 0 {
		t.Errorf("it ran as another user:\n%s", &v.stdout)
	}
}

func TestWhatAScriptStartsAfterItsGoProgramIsNotTraced(t *testing.T) {
	t.Parallel()
	v := invoke(t, "--quiet", "--allocators", "--meter=none", "--", "sh", "-c",
		`"$0" 1; "$0" 1; grep TracerPid /proc/self/status; true`, testtarget.Brief(t, testtarget.Options{}))
	needSource(t, "watch")
	if v.finish(0); !strings.HasSuffix(v.stdout.String(), "TracerPid:\t0\n") ||
		!v.report().warns("first_process_only") {
		t.Errorf("%s%v", &v.stdout, v.report().Warnings)
	}
}

func TestSeveralRunningProcessesAreMeasured(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); len(scope) > 0 && scope[0] != '0' {
		testenv.NeedRoot(t, "reading a process that is not our child")
	}
	churn := testtarget.Churn(t, testtarget.Options{})
	name := fmt.Sprint("service-", os.Getpid())
	var byID []string
	for range 2 {
		service := invoke(t)
		service.Path, service.Args = churn, []string{name, "-stdin", "-rest", "1ms", "-live", "1"}
		input, _ := service.startUntilReady()
		t.Cleanup(func() { _, _ = input.Close(), service.Wait() })
		byID = append(byID, "--pid", strconv.Itoa(service.Process.Pid))
	}
	for _, flags := range [][]string{byID, {"--match", name}} {
		v := invoke(t, append(flags, "--events", "poll", "--duration", "1s")...)
		if v.finish(0); len(v.cyclesByProcess()) != 2 || v.cyclesByProcess()[0] == 0 {
			t.Errorf("%q: counted %v", flags, v.cyclesByProcess())
		}
	}
	v := invoke(t, "--match", name+"x")
	if v.finish(statusOwnFailure); !regexp.MustCompile(`no Go program named`).Match(v.stderr.Bytes()) {
		t.Error(&v.stderr)
	}
}
