//go:build rig

package rig

import (
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"leadfoot/internal/test/testboard"
	"leadfoot/recording"
)

// A governedRun is "leadfoot run" in a process group of its own, as a shell starts it.
type governedRun struct {
	*exec.Cmd
	out string
	// end ends the program, and waits for leadfoot.
	end func()
}

func ceilingOf(t *testing.T, domain string) string {
	t.Helper()
	return readSys(t, cpufreqDir, domain+"/scaling_max_freq")
}

func awaitCeiling(t *testing.T, domain, kHz string) {
	t.Helper()
	testboard.Await(t, "a ceiling of "+kHz+" on "+domain, func() bool { return ceilingOf(t, domain) == kHz })
}

// startGoverned returns once the policy has set a ceiling of 900 MHz.
func startGoverned(t *testing.T, policy string) governedRun {
	t.Helper()
	r := governedRun{out: filepath.Join(t.TempDir(), "run.lfr")}
	r.Cmd = leadfootCommand(t, "run", "-o", r.out, "--meter", "none", "--events", "watch", "--policy", policy,
		"--", target("churn"), "-stdin", "-live", "8", "-workers", "1")
	r.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := r.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	output, err := r.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}
	r.end = func() {
		_ = input.Close() // It may be closed already.
		_ = r.Wait()      // It may have been killed.
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-r.Process.Pid, syscall.SIGCONT) // It may have ended.
		r.end()
		writeSys(t, cpufreqDir+"/policy2/scaling_max_freq", "1800000")
		awaitCeiling(t, "policy2", "1800000")
	})
	if _, err := output.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	awaitCeiling(t, "policy2", "900000")
	return r
}

func send(t *testing.T, signal syscall.Signal, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		if pid == 0 {
			t.Fatal("the process is missing")
		}
		if err := syscall.Kill(pid, signal); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRigGovernorLeavesAnotherProgramsCeiling(t *testing.T) {
	const file = cpufreqDir + "/policy2/scaling_max_freq"
	// want gives the kernel's worker time to apply a wrong ceiling.
	want := func(t *testing.T, kHz string) {
		t.Helper()
		awaitCeiling(t, "policy0", "1200000")
		if time.Sleep(200 * time.Millisecond); ceilingOf(t, "policy2") != kHz {
			t.Fatalf("the ceiling is %s, want %s", ceilingOf(t, "policy2"), kHz)
		}
	}
	for _, c := range []struct{ policy, kHz string }{{"cap:900MHz", "600000"}, {"always:900MHz", "900000"}} {
		t.Run(c.policy, func(t *testing.T) {
			r := startGoverned(t, c.policy)
			writeSys(t, file, c.kHz)
			for cycles := 0; cycles < 3 && c.policy == "cap:900MHz"; cycles++ {
				awaitCeiling(t, "policy0", "900000")
				want(t, c.kHz)
			}
			r.end()
			want(t, c.kHz)
			warnings := governorEvents(t, r.out, recording.All[recording.Warning])
			if !slices.ContainsFunc(warnings, func(w recording.Warning) bool { return w.Code == "limit_taken" }) {
				t.Errorf("warnings: %v", warnings)
			}
		})
	}
	t.Run("after a kill", func(t *testing.T) {
		r := startGoverned(t, "always:900MHz")
		both := []int{r.Process.Pid, testboard.ChildOf(r.Process.Pid, "lf-governor")}
		send(t, syscall.SIGSTOP, both...)
		send(t, syscall.SIGKILL, both[1], both[0])
		r.end()
		writeSys(t, file, "600000")
		awaitCeiling(t, "policy2", "600000")
		leadfoot(t, "restore")
		want(t, "600000")
	})
}

func TestRigGovernorLiftsWhileTheRunIsStopped(t *testing.T) {
	for _, policy := range []string{"cap:900MHz", "always:900MHz"} {
		t.Run(policy, func(t *testing.T) {
			r := startGoverned(t, policy)
			group, program := -r.Process.Pid, testboard.ChildOf(r.Process.Pid, target("churn"))
			for _, c := range []struct {
				signal syscall.Signal
				pid    int
			}{{syscall.SIGTSTP, group}, {syscall.SIGSTOP, group}, {syscall.SIGSTOP, program}} {
				send(t, c.signal, c.pid)
				awaitCeiling(t, "policy0", "1200000")
				awaitCeiling(t, "policy2", "1800000")
				send(t, syscall.SIGCONT, c.pid)
				awaitCeiling(t, "policy2", "900000")
			}
		})
	}
}
