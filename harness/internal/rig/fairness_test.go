//go:build rig

package rig

import (
	"errors"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"leadfoot/internal/test/testboard"
	"leadfoot/recording"
)

// shareAtTop returns the part of a run that domain 0 spent at its top frequency, by
// the kernel's own counts.
func shareAtTop(t *testing.T, run func()) float64 {
	t.Helper()
	time.Sleep(6 * time.Second) // An earlier hold ends.
	writeSys(t, cpufreqDir+"/policy0/stats/reset", "1")
	run()
	var last, all float64
	for line := range strings.Lines(readSys(t, cpufreqDir, "policy0/stats/time_in_state")) {
		last, _ = strconv.ParseFloat(strings.Fields(line)[1], 64)
		all += last
	}
	return last / all
}

// A busy host looks like load to the guest's kernel, so this needs "scripts/rig -clock virtual".
func TestRigCapDoesNotRaiseTheClock(t *testing.T) {
	if os.Getenv("RIG_CLOCK") != "virtual" {
		t.Skip("it needs scripts/rig -clock virtual")
	}
	for _, kernels := range []string{"ondemand", "schedutil"} {
		t.Run(kernels, func(t *testing.T) {
			setSys(t, cpufreqDir+"/policy0/scaling_governor", kernels)
			if kernels == "ondemand" {
				// These are the settings of Raspberry Pi OS.
				setSys(t, cpufreqDir+"/ondemand/up_threshold", "50")
				setSys(t, cpufreqDir+"/ondemand/sampling_rate", "100000")
				setSys(t, cpufreqDir+"/ondemand/sampling_down_factor", "50")
				checkBareCaps(t)
			}
			var stock float64
			for _, policy := range []string{"stock", "cap:900MHz", "random:900MHz"} {
				out := filepath.Join(t.TempDir(), "run.lfr")
				var report outcome
				top := shareAtTop(t, func() {
					report = leadfoot(t, "run", "-o", out, "--meter", "none", "--events", "ebpf",
						"--policy", policy, "--", target("mostlyidle"))
				})
				limits := governorEvents(t, out, recording.All[recording.Limit])
				t.Logf("%s: %.1f%% at the top, %d limits\n%s", policy, 100*top, len(limits), report.stderr)
				if policy == "stock" {
					stock = top
				} else if math.Abs(top-stock) > 0.1 || len(limits) < 100 {
					t.Errorf("%s is over 10 points from stock, or has too few limits", policy)
				}
			}
		})
	}
}

// checkBareCaps judges the simulated ondemand, which has to stay at the top in the same
// way when caps are simply written and lifted.
func checkBareCaps(t *testing.T) {
	t.Helper()
	top := shareAtTop(t, func() {
		for range 75 {
			time.Sleep(391 * time.Millisecond)
			writeSys(t, cpufreqDir+"/policy0/scaling_max_freq", "900000")
			for start := time.Now(); time.Since(start) < 9*time.Millisecond; {
				runtime.Gosched()
			}
			writeSys(t, cpufreqDir+"/policy0/scaling_max_freq", "1200000")
		}
	})
	if t.Logf("bare caps: %.1f%% at the top", 100*top); top < 0.9 {
		t.Error("this kernel does not hold the top after a lift, so the test shows nothing")
	}
}

// Under performance the clock is back at the top as soon as the run has ended.
func TestRigAPermanentCapIsNotJudgedAfterItsEnd(t *testing.T) {
	out := filepath.Join(t.TempDir(), "run.lfr")
	leadfoot(t, "run", "-q", "-o", out, "--meter", "none", "--events", "poll", "--governor", "performance",
		"--policy", "always:900MHz", "--", "sleep", "1")
	checkGovernorWarnings(t, out)
}

func TestRigKernelsGovernorIsPutBack(t *testing.T) {
	useKernelGovernors(t, "ondemand", "ondemand")
	setSys(t, cpufreqDir+"/ondemand/up_threshold", "50")
	found := testboard.Settings("/")
	isBack := func() bool { return maps.Equal(found, testboard.Settings("/")) }
	for _, victims := range []int{0, 1, 2} {
		cmd := leadfootCommand(t, "run", "-o", filepath.Join(t.TempDir(), "run.lfr"), "--meter", "none",
			"--governor", "powersave", "--", target("churn"), "-stdin", "-live", "0", "-rest", "50ms")
		stdin, err := cmd.StdinPipe()
		if err = errors.Join(err, cmd.Start()); err != nil {
			t.Fatal(err)
		}
		eventually(t, "the program", func() bool { return testboard.ChildOf(cmd.Process.Pid, target("churn")) != 0 })
		if got := readSys(t, cpufreqDir, "policy2/scaling_governor"); got != "powersave" {
			t.Errorf("the program runs under %s", got)
		}
		keeper := testboard.ChildOf(cmd.Process.Pid, "lf-keeper")
		if keeper == 0 {
			t.Fatal("there is no keeper")
		}
		for _, pid := range []int{keeper, cmd.Process.Pid}[2-victims:] {
			if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
				t.Fatal(err)
			}
		}
		if err := errors.Join(stdin.Close(), cmd.Wait()); err != nil && victims == 0 {
			t.Fatal(err)
		}
		if victims == 2 {
			leadfoot(t, "restore")
		}
		eventually(t, "the board's own settings", isBack)
	}
}
