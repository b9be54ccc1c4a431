package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"leadfoot/internal/goruntime/gccontrol"
	"leadfoot/internal/linux/proc"
	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
)

const largerHeap = "--arm=GOGC=400 GOMEMLIMIT=64MiB"

// A liveService is a running process that tells its own settings.
type liveService struct {
	*testtarget.RunningTunable
	t *testing.T
	// dir is the working folder of Leadfoot, and the root of its journal.
	dir string
}

func startLiveService(t *testing.T) *liveService {
	t.Helper()
	t.Parallel()
	return &liveService{testtarget.StartTunable(t, testtarget.Tunable(t, testtarget.Options{})), t, t.TempDir()}
}

func (s *liveService) flags(more ...string) []string {
	return append([]string{fmt.Sprint("--pid=", s.Process.Pid), "--root=" + s.dir, "--rounds=3", "--warmup=0"}, more...)
}

func (s *liveService) ab(more ...string) *exec.Cmd {
	return leadfootIn(s.t, s.dir, append([]string{"ab", "-o", "out", "--board=sim:pi4"}, s.flags(more...)...)...)
}

// ownControl is a --switch that uses the service's standard input.
func (s *liveService) ownControl() string {
	return fmt.Sprintf(`--switch=echo set $GOGC ${GOMEMLIMIT%%MiB} >/proc/%d/fd/0`, s.Process.Pid)
}

func (s *liveService) hasArm() bool {
	a := s.Ask("")
	return a.Percent == 400 && a.LimitBytes == 64<<20
}

func (s *liveService) hasOwn() bool {
	a := s.Ask("")
	return a.Percent == 100 && a.LimitBytes == math.MaxInt64 && len(gccontrol.Journalled(s.dir)) == 0
}

// holdInArm starts an experiment whose first block with the arm does not end, and returns it and its switcher.
func (s *liveService) holdInArm(how string) (*exec.Cmd, proc.Process) {
	s.t.Helper()
	cmd := s.ab(how, largerHeap, `--load=[ "$LEADFOOT_ARM" = baseline ] || exec sleep 600`)
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	awaitFor(s.t, "the arm's settings", s.hasArm)
	children, _ := proc.Process(cmd.Process.Pid).Children()
	i := slices.IndexFunc(children, func(p proc.Process) bool { return slices.Contains(p.Command(), "lf-switcher") })
	if i < 0 {
		s.t.Fatalf("none of the children %v is the switcher", children)
	}
	return cmd, children[i]
}

func TestLiveBlocksOfOwnTraffic(t *testing.T) {
	skipIfShort(t)
	s := startLiveService(t)
	s.Ask("touch 100")
	e := experimentIn(t, s.dir, s.flags("--write-runtime", "--block=300ms", largerHeap)...)
	base, arm := e.Arms[0], e.Arms[1]
	// An arm whose settings the runtime did not have would get no verdict.
	if base.Runs != 3 || arm.Runs != 3 || arm.Withheld != "" || *e.Live.BlockS != 0.3 || !s.hasOwn() {
		t.Fatalf("%s; the service has %+v", e.Summary, s.Ask(""))
	}
	if *arm.CycleCount / *arm.Operations >= *base.CycleCount / *base.Operations {
		t.Errorf("%v cycles for %v MiB, and %v for %v in the baseline",
			*arm.CycleCount, *arm.Operations, *base.CycleCount, *base.Operations)
	}
	if peak := *arm.PeakMemoryBytes; *base.PeakMemoryBytes >= peak || peak >= 100<<20 {
		t.Errorf("peaks of %v and %v bytes are not those of the blocks", *base.PeakMemoryBytes, peak)
	}
	if text := abFailure(t, leadfootIn(t, s.dir, "ab", "--plan=out")); !strings.Contains(text, "must not start") {
		t.Errorf("repeating the plan gave %q", text)
	}
}

func TestLiveLoadRunsWhileTheSettingLands(t *testing.T) {
	skipIfShort(t)
	s := startLiveService(t)
	const load = `--load=echo "$LEADFOOT_ROUND $LEADFOOT_ARM" >>loads; sleep 0.1; echo 7 done`
	e := experimentIn(t, s.dir, s.flags(s.ownControl(), largerHeap, load, `--ops=(\d+) done`)...)
	loads, err := os.ReadFile(filepath.Join(s.dir, "loads"))
	if err != nil || len(e.Trials) != 6 || e.Arms[1].Withheld != "" || e.Live.BlockS != nil || !s.hasOwn() {
		t.Fatalf("%s; the service has %+v; %v", e.Summary, s.Ask(""), err)
	}
	for _, run := range e.Trials {
		if n := strings.Count(string(loads), fmt.Sprintln(run.Round, run.Arm)); n < 2 || *run.Operations != 7 {
			t.Errorf("%s had %d loads and counts %v operations", run.File, n, *run.Operations)
		}
	}
}

func TestLiveSettingsComeBackAfterASignal(t *testing.T) {
	skipIfShort(t)
	testenv.Unignore(syscall.SIGINT)
	for _, how := range []string{"--write-runtime", "--switch"} {
		for _, end := range []string{"interrupted", "killed", "switcher killed"} {
			t.Run(how+" "+end, func(t *testing.T) {
				s := startLiveService(t)
				cmd, switcher := s.holdInArm(strings.Replace(how, "--switch", s.ownControl(), 1))
				signal := syscall.SIGINT
				switch end {
				case "killed":
					signal = syscall.SIGKILL
				case "switcher killed":
					killAndAwait(t, switcher)
				}
				if err := cmd.Process.Signal(signal); err != nil || cmd.Wait() == nil {
					t.Fatalf("the experiment outlived the signal: %v", err)
				}
				if end == "killed" {
					switcher.WaitExit(t.Context())
				}
				if !s.hasOwn() {
					t.Errorf("the service has %+v", s.Ask(""))
				}
			})
		}
	}
}

func TestLiveSettingsComeBackWhileLeadfootIsStopped(t *testing.T) {
	skipIfShort(t)
	stops := map[string]syscall.Signal{"--write-runtime": syscall.SIGTSTP, "--switch": syscall.SIGSTOP}
	for how, signal := range stops {
		t.Run(how, func(t *testing.T) {
			s := startLiveService(t)
			// The arm's first load lasts until the test has seen all that it wants.
			const load = `--load=[ "$LEADFOOT_ARM" = baseline ] || until [ -e go-on ]; do sleep 0.05; done`
			cmd := s.ab(strings.Replace(how, "--switch", s.ownControl(), 1), largerHeap, load,
				"--prepare=echo >>blocks")
			cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // An orphaned group would ignore SIGTSTP.
			noError(t, cmd.Start())
			awaitFor(t, "the arm's settings", s.hasArm)
			noError(t, cmd.Process.Signal(signal))
			awaitFor(t, "the service's own settings", s.hasOwn)
			if !isStopped(proc.Process(cmd.Process.Pid)) {
				t.Error("Leadfoot did not stop")
			}
			noError(t, os.WriteFile(filepath.Join(s.dir, "go-on"), nil, 0o644))
			noError(t, cmd.Process.Signal(syscall.SIGCONT), cmd.Wait())
			blocks, err := os.ReadFile(filepath.Join(s.dir, "blocks"))
			if err != nil || len(blocks) != 7 || !s.hasOwn() {
				t.Errorf("6 trials took %d blocks, and the service has %+v: %v", len(blocks), s.Ask(""), err)
			}
		})
	}
}

func killAndAwait(t *testing.T, p proc.Process) {
	t.Helper()
	if err := syscall.Kill(int(p), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	p.WaitExit(t.Context())
}

func TestLiveRestoreAfterBothAreKilled(t *testing.T) {
	skipIfShort(t)
	s := startLiveService(t)
	cmd, switcher := s.holdInArm("--write-runtime")
	if text := abFailure(t, s.ab("--write-runtime", largerHeap)); !strings.Contains(text, "another leadfoot") {
		t.Errorf("a second experiment gave %q", text)
	}
	// Both are stopped first, or one might undo the change.
	noError(t, syscall.Kill(int(switcher), syscall.SIGSTOP))
	awaitFor(t, "the switcher to stop", func() bool { return isStopped(switcher) })
	noError(t, cmd.Process.Signal(syscall.SIGSTOP))
	killAndAwait(t, switcher)
	if err := cmd.Process.Kill(); err != nil || cmd.Wait() == nil || !s.hasArm() {
		t.Fatalf("the service has %+v: %v", s.Ask(""), err)
	}
	text, err := leadfootIn(t, s.dir, "restore", "--root", s.dir).Output()
	want := fmt.Sprintf("Restored GOGC of process %d to 100\nRestored GOMEMLIMIT of process %[1]d to off\n",
		s.Process.Pid)
	if err != nil || string(text) != want || !s.hasOwn() {
		t.Errorf("restore printed %q, and the service has %+v: %v", text, s.Ask(""), err)
	}
}

func TestLiveStopsWhenTheProgramIsReplaced(t *testing.T) {
	skipIfShort(t)
	s := startLiveService(t)
	replace := fmt.Sprintf("--load=echo exec >/proc/%d/fd/0; sleep 0.2", s.Process.Pid)
	if text := abFailure(t, s.ab("--write-runtime", largerHeap, replace)); !strings.Contains(text, "restarted") {
		t.Errorf("it printed %q", text)
	}
	if left := gccontrol.Journalled(s.dir); len(left) > 0 {
		t.Errorf("the journals of %v are left", left)
	}
}

func TestLiveSwitchThatFailsIsUndone(t *testing.T) {
	skipIfShort(t)
	s := startLiveService(t)
	failing := s.ownControl() + `; [ $GOGC = 100 ] || { echo no way; exit 3; }`
	text := abFailure(t, s.ab(failing, largerHeap, "--block=0.1s"))
	if !strings.Contains(text, "--switch failed: exit status 3\nno way") || !s.hasOwn() {
		t.Errorf("it printed %q, and the service has %+v", text, s.Ask(""))
	}
}

func TestLiveRefusals(t *testing.T) {
	s := startLiveService(t)
	awaitFor(t, "a live heap", func() bool { return s.Ask("").Cycles > 1 })
	const write = "--write-runtime"
	for want, flags := range map[string][]string{
		`arm "GOGC=50": say how to change GOGC`:                    {"--arm=GOGC=50"},
		`arm "GOGC=400": it lets the heap grow with no memory`:     {write, "--arm=GOGC=400"},
		`arm "GOGC=off": it lets the heap grow with no memory`:     {"--switch=true", "--arm=GOGC=off"},
		"control group has only":                                   {write, "--arm=GOGC=off GOMEMLIMIT=1000TiB"},
		"collect without pause":                                    {write, "--arm=GOMEMLIMIT=4MiB"},
		"so low a GOGC":                                            {write, "--arm=GOGC=0"},
		`arm "GOMAXPROCS=1": GOMAXPROCS cannot be changed`:         {write, "--arm=GOMAXPROCS=1"},
		`arm "other": a running process cannot change its command`: {write, "--arm=name=other command=true"},

		"keep one":              {write, "--switch=true", largerHeap},
		"too short":             {write, "--block=1ms", largerHeap},
		"leave out the command": {write, largerHeap, "--", "true"},
		"add --load":            {write, largerHeap, `--ops=(\d+)`},
	} {
		if text := abFailure(t, s.ab(flags...)); !strings.Contains(text, want) {
			t.Errorf("%v gave %q, want %q", flags, text, want)
		}
	}
	for want, last := range map[string]string{"there is no process": "--pid=2147483647", "with --pid": "true"} {
		if text := abFailure(t, leadfootIn(t, s.dir, "ab", write, largerHeap, last)); !strings.Contains(text, want) {
			t.Errorf("%s gave %q, want %q", last, text, want)
		}
	}
	if _, err := os.Stat(filepath.Join(s.dir, "out")); err == nil || !s.hasOwn() {
		t.Errorf("a refusal left a folder, or the service has %+v", s.Ask(""))
	}
}

func TestLiveTuningTriesSettingsInTheProcess(t *testing.T) {
	skipIfShort(t)
	s := startLiveService(t)
	cmd := leadfootIn(t, s.dir, "tune", "--board=sim:pi4", "--root="+s.dir, "--warmup=0",
		fmt.Sprint("--pid=", s.Process.Pid), "--write-runtime", "--block=300ms", "--limit=memory=64MiB")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	awaitFor(t, "a setting of the search", func() bool { return s.Ask("").LimitBytes <= 64<<20 })
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil || cmd.Wait() == nil || !s.hasOwn() {
		t.Errorf("after the tuning the service has %+v: %v", s.Ask(""), err)
	}
}
