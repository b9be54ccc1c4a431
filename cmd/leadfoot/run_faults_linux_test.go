package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
)

func TestRunScripts(t *testing.T) {
	runScripts(t, "run", "CHURN="+testtarget.Churn(t, testtarget.Options{}))
}

func TestASignalReachesTheProgramOnce(t *testing.T) {
	program := testtarget.Build(t, "testdata/programs/signals", testtarget.Options{})
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGHUP, syscall.SIGTERM} {
		for to, sign := range map[string]int{"leadfoot": 1, "group": -1} {
			t.Run(unix.SignalName(sig)+" to "+to, func(t *testing.T) {
				t.Parallel()
				testenv.Unignore(sig)
				v := invoke(t, "--quiet", "--", program)
				_, output := v.startUntilReady()
				if err := syscall.Kill(sign*v.Process.Pid, sig); err != nil {
					t.Fatal(err)
				}
				v.finish(0)
				if got := printed(t, readAll(t, output), "signals"); got != 1 || v.stderr.String() != "cleaned up\n" {
					t.Errorf("%d signals; standard error %q", got, &v.stderr)
				}
				if r := v.report(); len(r.Cycles) != 2 {
					t.Errorf("%+v", r)
				}
			})
		}
	}
}

func TestTheProgramAndItsRecordingSurviveOurDeath(t *testing.T) {
	skipIfShort(t)
	churn := testtarget.Churn(t, testtarget.Options{})
	v := invoke(t, "--", churn, "-stdin", "-stderr", "-workers", "1")
	input, output := v.startUntilReady()
	// A kill is to cost at most a second. No recorder keeps to that while the
	// machine stalls, so it has to for a stretch of several writes.
	began := time.Now()
	behind, held := began, 0.0
	awaitFor(t, "the recording to keep within a second of the program", func() bool {
		time.Sleep(100 * time.Millisecond)
		now, r := time.Now(), v.report()
		if n := len(r.Cycles); n > 0 {
			held = r.Cycles[n-1].StartS
		}
		if now.Sub(began).Seconds()-held > 1 {
			behind = now
		}
		return now.Sub(began) > 2500*time.Millisecond && now.Sub(behind) > 1500*time.Millisecond
	})
	if err := v.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	time.Sleep(500 * time.Millisecond)
	if err := input.Close(); err != nil {
		t.Fatal(err)
	}
	lines := printed(t, readAll(t, output), "lines")
	v.finish(-1)
	if got := v.stderr.String(); strings.Count(got, "\n") != lines ||
		!strings.HasSuffix(got, fmt.Sprintln("line", lines)) {
		t.Errorf("the program wrote %d lines, and these arrived:\n%s", lines, got)
	}

	r := v.report()
	if len(r.Cycles) == 0 || r.EnergyJ == nil || len(r.Warnings) == 0 {
		t.Fatalf("%+v", r)
	}
	if r.DurationS < held || r.Cycles[len(r.Cycles)-1].StartS < held {
		t.Errorf("the recording held %.2f s before the kill, and holds %.2f s", held, r.DurationS)
	}
}

func TestKillingUsWhileStartingNeverLeavesTheProgramStopped(t *testing.T) {
	skipIfShort(t)
	churn := testtarget.Churn(t, testtarget.Options{})
	for delay := time.Duration(0); delay < 200*time.Millisecond; delay += 13 * time.Millisecond {
		v := invoke(t, "--", "sh", "-c", `"$0" -cycles 3; true`, churn)
		// Wait ends only when every process has closed the output pipes.
		v.WaitDelay = time.Minute
		if err := v.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(delay)
		if err := v.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		began := time.Now()
		if _ = v.Wait(); time.Since(began) >= v.WaitDelay {
			t.Fatalf("killed after %v, we left a process behind: %v",
				delay, syscall.Kill(-v.Process.Pid, syscall.SIGKILL))
		}
	}
}

func TestAFullDiskDoesNotDisturbTheProgram(t *testing.T) {
	skipIfShort(t)
	testenv.NeedRoot(t, "mounting a small file system")
	v := invoke(t)
	script := `mount -t tmpfs -o size=8k none "$PWD" && cd "$PWD" && exec leadfoot run -o run.lfr -- "$0" -duration 3s`
	v.Path, v.Args = "/bin/sh", []string{"sh", "-c", script, testtarget.Churn(t, testtarget.Options{})}
	v.SysProcAttr.Unshareflags = syscall.CLONE_NEWNS
	v.finish(statusOwnFailure)
	printed(t, v.stdout.String(), "numgc")
	for _, want := range []string{"no space left on device", "is kept", "Recorded in run.lfr"} {
		if !strings.Contains(v.stderr.String(), want) {
			t.Errorf("no %q in:\n%s", want, &v.stderr)
		}
	}
}

func TestUnderSudoTheProgramAndTheFileAreTheCallers(t *testing.T) {
	testenv.NeedRoot(t, "acting as sudo does")
	for want, flags := range map[uint32][]string{nobody: nil, 0: {"--as-root"}} {
		v := invoke(t, append(flags, "--", "sh", "-c", `echo uid $(id -u); echo gid $(id -g); echo >/dev/stderr`)...)
		v.Env = append(v.Env, fmt.Sprint("SUDO_UID=", nobody), fmt.Sprint("SUDO_GID=", nobody))
		v.Stderr = nil
		v.finish(0)
		var file unix.Stat_t
		if err := unix.Stat(filepath.Join(v.Dir, "run.lfr"), &file); err != nil {
			t.Fatal(err)
		}
		if out := v.stdout.String(); printed(t, out, "uid") != int(want) || printed(t, out, "gid") != int(want) ||
			file.Uid != want {
			t.Errorf("with %q the file is user %d's, and the program says:\n%s", flags, file.Uid, out)
		}
	}
}

func TestExitStatusesAreThoseOfEnv(t *testing.T) {
	dir := t.TempDir()
	for name, mode := range map[string]os.FileMode{"plain": 0o644, "garbage": 0o755} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte{1, 2, 3}, mode); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		status int
		args   []string
	}{
		{3, []string{"sh", "-c", "exit 3"}},
		{128 + int(syscall.SIGKILL), []string{"sh", "-c", "kill -9 $$"}},
		{statusOwnFailure, []string{"--frobnicate"}},
		{statusOwnFailure, []string{"--policy", "fastest", "true"}},
		{statusNotExecutable, []string{filepath.Join(dir, "plain")}},
		{statusNotExecutable, []string{filepath.Join(dir, "garbage")}},
		{statusNotFound, []string{"no-such-command-anywhere"}},
	} {
		v := invoke(t, c.args...)
		v.finish(c.status)
		_, err := os.Stat(filepath.Join(v.Dir, "run.lfr"))
		if ran := c.args[0] == "sh"; ran != (err == nil) {
			t.Errorf("%q: the recording: %v", c.args, err)
		}
	}
}

func TestInheritedDescriptorsReachTheProgram(t *testing.T) {
	v := invoke(t)
	v.Path, v.Args = "/bin/sh", []string{
		"sh", "-c", `leadfoot run -q -- sh -c 'echo three 3 >&3; echo five 5 >&5' 3>&1 5>&1`,
	}
	v.finish(0)
	if got := v.stdout.String(); got != "three 3\nfive 5\n" {
		t.Errorf("got %q\n%s", got, &v.stderr)
	}
}
