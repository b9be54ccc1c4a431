package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"leadfoot/analysis"
	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
)

func TestAB(t *testing.T) {
	t.Parallel()
	runScripts(t, "ab")
}

// leadfootIn prepares the command in dir, away from the user's settings.
func leadfootIn(t *testing.T, dir string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "leadfoot", args...)
	cmd.Dir, cmd.Stderr = dir, t.Output()
	cmd.Env = append(cmd.Environ(), "LEADFOOT_CONFIG_DIR="+dir, "LEADFOOT_AS_ROOT=1", promptExit)
	return cmd
}

// experimentIn runs ab on the simulated board, into the folder "out" of dir.
func experimentIn(t *testing.T, dir string, args ...string) (e analysis.Experiment) {
	t.Helper()
	text, err := leadfootIn(t, dir, append([]string{"ab", "-o", "out", "--board", "sim:pi4"}, args...)...).Output()
	if t.Logf("%s", text); err == nil {
		text, err = leadfootIn(t, dir, "report", "out", "--format", "json").Output()
	}
	if err == nil {
		err = json.Unmarshal(text, &e)
	}
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestABGivesJoulesPerRequest(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	service, dir := testtarget.Build(t, filepath.Join("testdata", "service"), testtarget.Options{}), t.TempDir()
	e := experimentIn(t, dir, "--rounds=3", "--warmup=0", "--arm=GOGC=25", "--ready=log:^listening",
		"--load="+service+" load url 150", `--ops=(\d+) requests done`, "--", service, "serve", "url")
	for _, run := range e.Trials {
		whole, err := analyzeRecording(filepath.Join(dir, "out", run.File))
		if err != nil || run.LeftOutReason != "" {
			t.Fatalf("%+v: %v", run, err)
		}
		// The service sleeps for 0.2 s before it listens, and the simulated Pi 4 idles at 3 W.
		if watts := *run.EnergyJ / *run.TimeS; *run.TimeS > whole.DurationS-0.2 || watts < 2.9 || watts > 7 {
			t.Errorf("%s: %v W for %v s of the process's %v s", run.File, watts, *run.TimeS, whole.DurationS)
		}
		if math.Abs(150**run.EnergyPerOperationJ-*run.EnergyJ) > 1e-9 {
			t.Errorf("%s: %v J a request, of %v J", run.File, *run.EnergyPerOperationJ, *run.EnergyJ)
		}
	}
	if e.Basis != analysis.OverEqualWindow || e.Arms[1].EnergyPerOperationChange == nil ||
		*e.Arms[1].CycleCount <= *e.Arms[0].CycleCount {
		t.Errorf("basis %s, arms %+v", e.Basis, e.Arms)
	}
}

func TestABResumes(t *testing.T) {
	// The job logs each start, and its fourth waits for a child that hangs.
	const job = `sleep 600 & echo $! >>starts; [ $(wc -l <starts) != 4 ] || wait`
	args := []string{"--rounds=3", "--warmup=0", "--arm=A=1", "--", "sh", "-c", job}
	for _, sig := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		t.Run(sig.String(), func(t *testing.T) {
			testenv.Unignore(syscall.SIGINT)
			dir := t.TempDir()
			starts := func() []string {
				text, _ := os.ReadFile(filepath.Join(dir, "starts")) // None before the first.
				return strings.Fields(string(text))
			}
			line := append([]string{"ab", "-o", "out", "--board", "sim:pi4"}, args...)
			first := leadfootIn(t, dir, line...)
			if err := first.Start(); err != nil {
				t.Fatal(err)
			}
			awaitFor(t, "the fourth run", func() bool { return len(starts()) == 4 })
			if err := leadfootIn(t, dir, line...).Run(); err == nil {
				t.Error("a second experiment ran in the same folder")
			}
			if err := first.Process.Signal(sig); err != nil || first.Wait() == nil {
				t.Fatalf("the experiment outlived the signal: %v", err)
			}
			awaitFor(t, "the end of the run that was cut off", func() bool {
				pid, _ := strconv.Atoi(starts()[3])
				_, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
				return err != nil
			})

			before := recordingsIn(t, dir)
			e := experimentIn(t, dir, args...)
			after := recordingsIn(t, dir)
			for name, data := range before {
				if !bytes.Equal(data, after[name]) {
					t.Errorf("%s was made again", name)
				}
			}
			if len(before) != 3 || len(starts()) != 7 || !e.Complete || e.Arms[0].Runs+e.Arms[1].Runs != 6 {
				t.Errorf("%d runs were kept and %d started: %s", len(before), len(starts()), e.Summary)
			}
		})
	}
}

func recordingsIn(t *testing.T, dir string) map[string][]byte {
	t.Helper()
	all := map[string][]byte{}
	names, err := filepath.Glob(filepath.Join(dir, "out", "*.lfr"))
	for i := 0; err == nil && i < len(names); i++ {
		all[names[i]], err = os.ReadFile(names[i])
	}
	if err != nil {
		t.Fatal(err)
	}
	return all
}
