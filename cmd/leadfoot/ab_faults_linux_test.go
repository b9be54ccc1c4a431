package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/test/testtarget"
	"leadfoot/recording"
)

// abTerminal opens a pseudo-terminal, and returns its far end and its path.
func abTerminal(t *testing.T) (far *os.File, path string) {
	t.Helper()
	far, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = far.Close() })
	fd := int(far.Fd())
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	raw := &unix.Termios{Cflag: unix.CS8}
	raw.Cc[unix.VMIN] = 1
	err = errors.Join(err, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0), unix.IoctlSetTermios(fd, unix.TCSETS, raw))
	if err := errors.Join(err, unix.SetNonblock(fd, true)); err != nil {
		t.Fatal(err)
	}
	return far, fmt.Sprint("/dev/pts/", number)
}

// abFailure runs a command that must fail by itself, and returns what it printed.
func abFailure(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	cmd.Stderr = nil
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() < 1 {
		t.Fatalf("it ended with %v: %s", err, printed)
	}
	return string(printed)
}

func TestABStopsAtAMeterThatIsWiredBackwards(t *testing.T) {
	t.Parallel()
	device, port := abTerminal(t)
	go func() {
		began, next := time.Now(), int64(0)
		for ; t.Context().Err() == nil; time.Sleep(2 * time.Millisecond) {
			for ; next <= time.Since(began).Milliseconds(); next++ {
				fmt.Fprintf(device, "%d,5.1,%.3f\n", 1000*next, -0.8-float64(next%7)/1000)
			}
		}
	}()
	dir := t.TempDir()
	printed := abFailure(t, leadfootIn(t, dir, "ab", "-o", "out", "--meter", "serial:dev="+port, "--idle=0",
		"--rounds=3", "--warmup=0", "--arm=A=1", "--", "sh", "-c", "echo >>starts; sleep 0.3"))
	starts, err := os.ReadFile(filepath.Join(dir, "starts"))
	if err != nil || len(starts) != 1 || len(recordingsIn(t, dir)) > 0 ||
		!strings.Contains(printed, "negative current") {
		t.Errorf("after %d runs (%v): %s", len(starts), err, printed)
	}
}

func TestABDoesNotWaitForAPassword(t *testing.T) {
	t.Parallel()
	const ask = "read password </dev/tty"
	for want, args := range map[string][]string{
		"--prepare failed":   {"--prepare", ask, "--", "sleep", "0.02"},
		"--cleanup failed":   {"--cleanup", ask, "--", "sleep", "0.02"},
		"the load failed":    {"--ready", "true", "--load", ask, "--", "sleep", "600"},
		"the program exited": {"--", "sh", "-c", ask},
	} {
		_, path := abTerminal(t)
		terminal, err := os.OpenFile(path, os.O_RDWR|unix.O_NOCTTY, 0)
		if err != nil {
			t.Fatal(err)
		}
		cmd := leadfootIn(t, t.TempDir(), append([]string{"ab", "--board=sim:pi4", "--arm=A=1"}, args...)...)
		cmd.Stdin, cmd.SysProcAttr = terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
		if printed := abFailure(t, cmd); !strings.Contains(printed, want) || !strings.Contains(printed, "/dev/tty") {
			t.Errorf("no %q in %s", want, printed)
		}
		if err := terminal.Close(); err != nil {
			t.Error(err)
		}
	}
}

func TestABSeesAnOverriddenSetting(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	program := testtarget.Build(t, filepath.Join("testdata", "programs", "retune"), testtarget.Options{})
	e := experimentIn(t, t.TempDir(), "--rounds=3", "--warmup=0", "--arm=name=kept GOGC=400",
		"--arm=name=brief GOGC=400 RETUNE=briefly", "--arm=name=main GOGC=400 RETUNE=main",
		`--arm=name=script GOGC=400 command="sh -c 'export GOGC=100; `+program+`'"`, "--", program)
	for _, a := range e.Arms[1:] {
		overridden := a.Name == "main" || a.Name == "script"
		warned := slices.ContainsFunc(e.Warnings, func(w recording.Warning) bool {
			return w.Code == "setting_ignored" && strings.Contains(w.Message, "arm "+a.Name)
		})
		if warned != overridden || (a.Withheld != "") != overridden || (a.Sensitivity == nil) != overridden {
			t.Errorf("%s: warned %v, withheld %q, sensitivity %v", a.Name, warned, a.Withheld, a.Sensitivity)
		}
	}
}

func TestABDoesNotPoolTwoBuildsBehindAScript(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	dir := t.TempDir()
	install := func(name string) {
		built := testtarget.Build(t, filepath.Join("testdata", "programs", name), testtarget.Options{})
		if err := exec.Command("cp", built, filepath.Join(dir, "app")).Run(); err != nil {
			t.Fatal(err)
		}
	}
	args := []string{"--rounds=3", "--warmup=0", "--arm=A=1", "--", "sh", "-c", "./app; true"}
	install("retune")
	experimentIn(t, dir, args...)
	if err := os.Remove(filepath.Join(dir, "out", "round003-arm00-baseline.lfr")); err != nil {
		t.Fatal(err)
	}
	install("plain")
	printed := abFailure(t, leadfootIn(t, dir, append([]string{"ab", "-o", "out", "--board", "sim:pi4"}, args...)...))
	if !strings.Contains(printed, "not the build that the earlier runs measured") || len(recordingsIn(t, dir)) != 5 {
		t.Error(printed)
	}
	install("retune")
	if e := experimentIn(t, dir, args...); e.Arms[1].Withheld != "" {
		t.Errorf("with the first build back: %s", e.Summary)
	}
}
