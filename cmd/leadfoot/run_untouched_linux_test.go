package main

import (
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

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/proc"
	"leadfoot/internal/test/testtarget"
)

func plainProgram(t *testing.T) string {
	t.Helper()
	return testtarget.Build(t, "testdata/programs/plain", testtarget.Options{})
}

func (v *invocation) file(name string) string {
	v.t.Helper()
	text, err := os.ReadFile(filepath.Join(v.Dir, name))
	if err != nil {
		v.t.Fatal(err)
	}
	return string(text)
}

// openTerminal returns the program's side of a new pseudo-terminal.
func openTerminal(t *testing.T) *os.File {
	t.Helper()
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	number, err := unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN)
	err = errors.Join(err, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	terminal, openErr := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	if err := errors.Join(err, openErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = terminal.Close(), master.Close() })
	return terminal
}

func TestTheProgramStartsAsItDoesWithoutLeadfoot(t *testing.T) {
	t.Parallel()
	program, terminal := plainProgram(t), openTerminal(t)
	log, err := os.OpenFile(filepath.Join(t.TempDir(), "log"),
		os.O_WRONLY|os.O_CREATE|os.O_APPEND|unix.O_NONBLOCK, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close() //nolint:errcheck // Only its name and flags matter.
	for name, output := range map[string]*os.File{"a terminal": terminal, "a log": log} {
		for _, godebug := range [][]string{nil, {"GODEBUG=gctrace=1"}} {
			env := slices.Concat(godebug, []string{"HOME=" + t.TempDir(), "TERM=xterm", "GOGC=200", promptExit})
			var described [2]string
			for i := range described {
				v := invoke(t, "--", program, "describe", "described")
				if i == 0 {
					v.Path, v.Args = program, []string{program, "describe", "described"}
				}
				v.Env, v.Stdin, v.Stdout, v.Stderr, v.ExtraFiles = env, terminal, output, output, []*os.File{nil, log}
				v.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
				v.finish(7)
				described[i] = v.file("described")
			}
			if !strings.Contains(described[0], "foreground true") || !strings.Contains(described[0], "\n4 is ") {
				t.Fatalf("the program has no terminal, or no descriptor 4:\n%s", described[0])
			}
			if diff := cmp.Diff(described[0], described[1]); diff != "" {
				t.Errorf("on %s, with %q, alone (-) and under Leadfoot (+):\n%s", name, godebug, diff)
			}
		}
	}
}

func TestNothingOfOursReachesTheProgramsFiles(t *testing.T) {
	t.Parallel()
	program := plainProgram(t)
	v := invoke(t, "--quiet", "--", program, "read-child")
	if v.finish(0); v.stdout.Len() > 0 {
		t.Errorf("a silent child printed:\n%.300s", &v.stdout)
	}
	for _, use := range []string{"log-to", "data-in"} {
		v := invoke(t, "--quiet", "--", program, use, "file")
		if v.finish(0); v.file("file") != "" || len(v.report().Cycles) == 0 {
			t.Errorf("%s: %d cycles, and the file holds %q", use, len(v.report().Cycles), v.file("file"))
		}
	}
}

func TestTheBuildCacheKeepsNothingOfOurs(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	v := invoke(t, "--quiet", "--", "go", "build", "p.go")
	v.Env = append(v.Env, "GOGC=1") // The compiler then collects, however little it has to do.
	source := fmt.Sprintf("package p\nconst NeverCompiledBefore = %q\n", v.Dir)
	if err := os.WriteFile(filepath.Join(v.Dir, "p.go"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	v.finish(0)
	again := exec.Command("go", "build", "p.go")
	again.Dir = v.Dir
	if text, err := again.CombinedOutput(); err != nil || len(text) > 0 {
		t.Errorf("a plain build then gives %v and prints:\n%.300s", err, text)
	}
}

func TestTheProgramSeesThatItsDiskIsFull(t *testing.T) {
	t.Parallel()
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer full.Close() //nolint:errcheck // Nothing can be written.
	v := invoke(t, "--", plainProgram(t), "write")
	v.Stdout, v.Stderr = full, full
	v.finish(9)
}

// With the sources that need no last look, a program of some size is left alone:
// a debugger can attach to it, and it does not depend on Leadfoot to exit.
func TestALargeProgramIsNotKeptTracedAndNoThreadOfOursIsRealTime(t *testing.T) {
	t.Parallel()
	forEachSource(t, exactSources, func(t *testing.T, source string) {
		t.Helper()
		v := invoke(t, "--events", source, "--", plainProgram(t), "hold")
		input, _ := v.startUntilReady()
		ours := proc.Process(v.Process.Pid)
		threads, _ := ours.Threads()
		for _, thread := range threads {
			if attr, err := unix.SchedGetAttr(thread, 0); err == nil && attr.Policy != unix.SCHED_NORMAL {
				t.Errorf("thread %d has the scheduling policy %d", thread, attr.Policy)
			}
		}
		children, _ := ours.Children()
		i := slices.IndexFunc(children, func(p proc.Process) bool { return filepath.Base(p.Program()) == "plain" })
		if source != "poll" {
			awaitFor(t, "the tracing to end", func() bool { return !traced(children[i]) })
		} else if time.Sleep(300 * time.Millisecond); !traced(children[i]) {
			t.Error("nothing would stop the program for a last look")
		}
		if err := input.Close(); err != nil {
			t.Fatal(err)
		}
		if v.finish(0); v.peakMemory() < 200<<20 {
			t.Errorf("a peak of %d bytes", v.peakMemory())
		}
	})
}

func traced(p proc.Process) bool {
	statuses, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", p))
	return slices.ContainsFunc(statuses, func(path string) bool {
		status, err := os.ReadFile(path)
		return err == nil && !strings.Contains(string(status), "TracerPid:\t0\n")
	})
}

func TestAStoppedProgramGoesOnWhenItIsContinued(t *testing.T) {
	t.Parallel()
	v := invoke(t, "--events", "poll", "--", testtarget.Churn(t, testtarget.Options{}), "-stdin", "-rest", "1ms")
	input, output := v.startUntilReady()
	for range 5 {
		err := syscall.Kill(-v.Process.Pid, syscall.SIGSTOP)
		time.Sleep(20 * time.Millisecond)
		if err := errors.Join(err, syscall.Kill(-v.Process.Pid, syscall.SIGCONT)); err != nil {
			t.Fatal(err)
		}
		time.Sleep(20 * time.Millisecond)
	}
	if err := input.Close(); err != nil {
		t.Fatal(err)
	}
	v.finish(0)
	if r, want := v.report(), printed(t, readAll(t, output), "numgc"); r.counted() != want {
		t.Errorf("%d cycles and %d missed, but NumGC is %d", len(r.Cycles), r.MissedCycles, want)
	}
}

func TestAProgramThatOnlyGCTraceFitsIsNotStarted(t *testing.T) {
	t.Parallel()
	// It is a program of an unknown Go once the runtime's functions have other names.
	program := testtarget.Brief(t, testtarget.Options{})
	image, err := os.ReadFile(program)
	if err != nil {
		t.Fatal(err)
	}
	image = []byte(strings.ReplaceAll(string(image), "runtime.gcMarkDone\x00", "runtime.gcMarkGone\x00"))
	syscall.ForkLock.RLock() // A fork with the file open would make it "text file busy".
	err = os.WriteFile(program, image, 0o755)
	syscall.ForkLock.RUnlock()
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range [][]string{{program, "3"}, {"sh", "-c", `"$0" 3`, program}} {
		v := invoke(t, append([]string{"--"}, command...)...)
		v.finish(statusOwnFailure)
		for _, want := range []string{"was not started", "--events gctrace", "GODEBUG", "standard error"} {
			if v.stdout.Len() > 0 || !strings.Contains(v.stderr.String(), want) {
				t.Errorf("it ran, or there is no %q in:\n%s%s", want, &v.stdout, &v.stderr)
			}
		}
	}
	v := invoke(t, "--events", "gctrace", "--", program, "3")
	if v.finish(0); len(v.report().Cycles) < 2 {
		t.Errorf("%+v", v.report())
	}
}
