package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/perf/benchfmt"

	"leadfoot/analysis"
	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testssh"
)

// A checkout is a repository whose one commit has testdata/benchmarks.
type checkout struct {
	t   *testing.T
	dir string
	env []string
}

func newCheckout(t *testing.T) *checkout {
	t.Helper()
	skipIfShort(t)
	if _, err := exec.LookPath("git"); err != nil {
		testenv.Unavailable(t, "this needs git")
	}
	c := &checkout{t: t, dir: t.TempDir()}
	if err := os.CopyFS(c.dir, os.DirFS("testdata/benchmarks")); err != nil {
		t.Fatal(err)
	}
	c.env = []string{"XDG_CACHE_HOME=" + t.TempDir(), "GOCACHE=" + strings.TrimSpace(c.shell("go env GOCACHE"))}
	c.shell("git init -q -b main && git add . && git -c user.name=a -c user.email=a@example.com commit -qm first")
	return c
}

func (c *checkout) shell(line string) string {
	c.t.Helper()
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir = c.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

func (c *checkout) leadfoot(status int, args ...string) *invocation {
	c.t.Helper()
	v := invoke(c.t)
	v.Dir, v.Args, v.Env = c.dir, append(v.Args[:1:1], args...), append(v.Env, c.env...)
	v.finish(status)
	return v
}

// bench measures on the simulated board, and returns the result and its folder.
func (c *checkout) bench(status int, args ...string) (e analysis.Experiment, dir string) {
	c.t.Helper()
	dir = filepath.Join(c.t.TempDir(), "out")
	common := []string{"bench", "--board", "sim:pi4", "--benchtime", "20ms", "--format", "json", "-o", dir}
	if err := json.Unmarshal(c.leadfoot(status, append(common, args...)...).stdout.Bytes(), &e); err != nil {
		c.t.Fatal(err)
	}
	return e, dir
}

// checkWindows holds each run's time to what the benchmark's own timer said, and returns the folder.
func (c *checkout) checkWindows(leastBenchmarks int) string {
	c.t.Helper()
	log := filepath.Join(c.t.TempDir(), "elapsed")
	c.env = append(c.env, "ELAPSED="+log)
	e, dir := c.bench(0, "--bench", "Timer", "--time", "1ms")
	type timer struct{ operations, seconds float64 }
	last := map[string]timer{}
	for line := range strings.Lines(c.shell("cat " + log)) {
		var name string
		var said timer
		if _, err := fmt.Sscan(line, &name, &said.operations, &said.seconds); err != nil {
			c.t.Fatal(err)
		}
		last[name] = said
	}
	if len(e.Trials) != len(last) || len(last) < leastBenchmarks {
		c.t.Errorf("%d runs of %d benchmarks, want one each of %d", len(e.Trials), len(last), leastBenchmarks)
	}
	for _, run := range e.Trials {
		said, watts := last[run.Program], *run.EnergyJ / *run.TimeS
		if *run.Operations != said.operations || math.Abs(*run.TimeS/said.seconds-1) > 0.02 {
			c.t.Errorf("%s: %v operations in %v s, but its timer says %v",
				run.Program, *run.Operations, *run.TimeS, said)
		}
		if idle := *e.IdlePowerW; watts < 0.8*idle || watts > 3*idle {
			c.t.Errorf("%s: %.2f W while its timer ran, on a board that idles at %.2f W", run.Program, watts, idle)
		}
	}
	return dir
}

func TestBenchMeasuresTheTimerAndKeepsNamesText(t *testing.T) {
	t.Parallel()
	c := newCheckout(t)
	dir := c.checkWindows(6)
	const name = "Timer/prints/<b>a|`b`(@c"
	report := func(format string) string { return c.leadfoot(0, "report", dir, "--format", format).stdout.String() }
	if text := report("markdown"); !strings.Contains(text, "| `` BenchmarkTimer/prints/<b>a\\|`b`(@c `` |") {
		t.Errorf("the name is not one code span in one cell:\n%s", text)
	}
	if page := report("html"); strings.Contains(page, "<b>a") || !strings.Contains(page, "&lt;b&gt;a") {
		t.Error("the name is not text in the page")
	}
	var names []string
	for lines := benchfmt.NewReader(strings.NewReader(report("bench")), ""); lines.Scan(); {
		if r, ok := lines.Result().(*benchfmt.Result); ok && r.GetConfig("pkg") == "example.com/work" {
			if joules, _ := r.Value("J/op"); joules > 0 {
				names = append(names, r.Name.String())
			}
		}
	}
	if len(names) != 6 || !slices.Contains(names, name) {
		t.Errorf("benchstat would read joules for %q", names)
	}
}

func TestBenchBlamesTheBenchmarkThatGrew(t *testing.T) {
	t.Parallel()
	c := newCheckout(t)
	c.shell(`sed -i 's/20000, 0/20000, 400000/' work.go && sed -i 's/BenchmarkSetUp/BenchmarkNew/' work_test.go`)
	const state = "find . -type f -exec cksum {} + | sort"
	before := c.shell(state)
	e, dir := c.bench(1, "--against", "main", "--max-cost", "300%", "--bench", "Steady|Changed|SetUp|New")
	if after := c.shell(state); after != before {
		t.Errorf("the checkout was\n%s\nand is now\n%s", before, after)
	}
	var got []string
	for _, b := range e.Benchmarks {
		verdict := strings.Replace(string(b.Verdict), "saves", "within", 1)
		got = append(got, strings.TrimPrefix(b.Name, "Benchmark")+" "+verdict)
	}
	if want := []string{"Steady within", "Changed costs", "New added", "SetUp removed"}; !slices.Equal(got, want) {
		t.Fatalf("verdicts %q, want %q", got, want)
	}
	changed := e.Benchmarks[1]
	for _, run := range e.Trials {
		if run.Program == changed.Name && int(*run.Operations) != changed.Operations {
			t.Errorf("%s did %v operations, want %d on both sides", run.Arm, *run.Operations, changed.Operations)
		}
	}
	if strings.Contains(changed.NoBlame, "cannot profile") {
		testenv.Unavailable(t, changed.NoBlame)
	}
	const function = "example.com/work.checksum"
	if len(changed.Blame) == 0 || changed.Blame[0].Function != function {
		t.Errorf("blamed %v (%s), want %s", changed.Blame, changed.NoBlame, function)
	}
	if text := c.leadfoot(0, "report", dir).stdout.String(); !strings.Contains(text, function) {
		t.Errorf("the folder's report blames nothing:\n%s", text)
	}
	var fresh analysis.Experiment
	noError(t, json.Unmarshal(c.leadfoot(0, "report", dir, "--format", "json").stdout.Bytes(), &fresh))
	if !e.Complete || !reflect.DeepEqual(e, fresh) {
		t.Errorf("bench gave\n%+v\nand a new reading of its folder gives\n%+v", e, fresh)
	}
}

func TestBenchCannotTellFromOneRound(t *testing.T) {
	t.Parallel()
	c := newCheckout(t)
	flags := []string{"--against", "main", "--max-cost", "1000%", "--bench", "Steady", "--time", "1ms"}
	_, dir := c.bench(3, flags...)
	again := slices.Concat([]string{"bench", "--board", "sim:pi4", "--benchtime", "20ms", "-o", dir}, flags)
	c.leadfoot(3, again...).wantMessage("already finished")
	c.shell(`sed -i 's/20000, 0/20000, 1/' work.go`)
	c.leadfoot(statusOwnFailure, again...).wantMessage("what differs: the program example.com/work of the working tree")
}

func TestBenchErrorsAreNoVerdict(t *testing.T) {
	t.Parallel()
	c := newCheckout(t)
	for _, step := range []struct{ before, args, want string }{
		{"", "--max-cost 5%", "needs a revision"},
		{"", "--against nowhere", `knows no revision "nowhere"`},
		{"", "--against=--help", `knows no revision "--help"`},
		{"", "./missing", "missing"},
		{"", "--bench Nothing", "no benchmark that matches"},
		{"", "--bench (", "invalid regexp"},
		{"rm testdata/input.txt", "--bench Timer", "--- FAIL: BenchmarkTimer"},
		{"echo 'var _ = unknown' >>work.go", "", "the working tree does not build:"},
		{"rm *_test.go", "", "there are no benchmarks in ."},
		{"rm -rf .git", "--against main", "needs a git repository"},
	} {
		c.shell(step.before)
		args := strings.Fields("bench --board sim:pi4 --benchtime 1ms " + step.args)
		c.leadfoot(statusOwnFailure, args...).wantMessage(step.want)
	}
	c.env = append(c.env, "PATH="+t.TempDir())
	c.leadfoot(statusOwnFailure, "bench", "--board", "sim:pi4", "--against", "main").
		wantMessage("git is not on the PATH")
}

// The caller has no home folder, so the cache must be where XDG_CACHE_HOME says.
func TestBenchUnderSudoRunsToolsAsTheCaller(t *testing.T) {
	t.Parallel()
	for tool, flags := range map[string]string{"git": "--against main", "go": ""} {
		v := underSudo(t, fmt.Sprintf(`mkdir -m 777 cache; mkdir -m 755 tools
			printf '#!/bin/sh\necho "run by $(id -u)" >&2; exit 1' >tools/%s; chmod 755 tools/*
			PATH=$PWD/tools:$PATH XDG_CACHE_HOME=$PWD/cache leadfoot bench --board sim:pi4 %s`, tool, flags))
		v.finish(statusOwnFailure)
		v.wantMessage(fmt.Sprint("run by ", nobody))
	}
}

func TestBenchTakesTestdataToTheBoard(t *testing.T) {
	t.Parallel()
	c, board := newCheckout(t), startBoard(t, testssh.Options{})
	e, _ := c.bench(0, "--on", testssh.Host, "--ssh", board.SSH, "--bench", "Timer/around", "--time", "1ms")
	copied, _ := filepath.Glob(filepath.Join(board.Copies(), "*", "files", "testdata", "input.txt"))
	if len(copied) != 1 || len(e.Benchmarks) != 1 || e.Benchmarks[0].EnergyPerOperationJ == nil {
		t.Errorf("copies %q, benchmarks %+v", copied, e.Benchmarks)
	}
}
