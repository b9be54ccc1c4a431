package gcevents

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/internal/goruntime/trigger"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
)

func TestUnverifiedRuntimeFallsBack(t *testing.T) {
	path := buildPuppet(t)
	image, err := os.ReadFile(path)
	must(t, err)
	// To us this is a release that has moved mark termination elsewhere.
	must(t, os.WriteFile(path,
		bytes.ReplaceAll(image, []byte("runtime.gcMarkDone\x00"), []byte("runtime.gcMarkOver\x00")), 0))
	p := startPuppet(t, path)
	s, seen := open(t, p.running(), Options{GCTrace: true})
	if _, _, ok := s.Progress(); ok || s.about.Events != gctrace || s.about.GoVersion == "" ||
		!strings.Contains(s.about.EventsNote, "time stamps") ||
		len(seen.warnings) != 1 || seen.warnings[0].Code != "unverified_runtime" {
		t.Errorf("%s for %s (%s), with warnings %v",
			s.about.Events, s.about.GoVersion, s.about.EventsNote, seen.warnings)
	}
	for _, o := range []Options{
		{Source: trigger.EBPF}, {Source: trigger.Watch}, {Source: trigger.Poll}, {Edges: true}, {},
	} {
		if _, err := Open(p.running(), o, seen); !errors.Is(err, gcstate.ErrUnverified) {
			t.Errorf("%+v: %v", o, err)
		}
	}
}

func TestExternallyLinked(t *testing.T) {
	if _, err := exec.LookPath("gcc"); err != nil {
		testenv.Unavailable(t, "external linking needs gcc")
	}
	path := testtarget.Build(t, "testdata/puppet", testtarget.Options{Stripped: true, PIE: true, External: true})
	each(t, exact, func(t *testing.T, source string) {
		t.Helper()
		checkAgainstRuntime(t, path, source, 10)
	})
}

// TestOrdinaryUser runs itself again without root, if it has it.
func TestOrdinaryUser(t *testing.T) {
	const puppetVariable = "LEADFOOT_TEST_PUPPET"
	path := os.Getenv(puppetVariable)
	if path == "" {
		path = buildPuppet(t)
	}
	if os.Geteuid() == 0 {
		again := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=^TestOrdinaryUser$")
		again.Dir, again.Env = "/", []string{puppetVariable + "=" + path}
		again.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		if text, err := again.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, text)
		}
		return
	}

	if _, err := Open(Target{PID: os.Getppid()}, Options{}, &log{}); os.Getenv(puppetVariable) != "" &&
		(!errors.Is(err, os.ErrPermission) || !strings.Contains(err.Error(), "use sudo")) {
		t.Errorf("root's process: %v", err)
	}
	var paranoid int
	text, err := os.ReadFile("/proc/sys/kernel/perf_event_paranoid")
	must(t, err)
	_, err = fmt.Sscan(string(text), &paranoid)
	must(t, err)
	want, why := trigger.Watch, "not ebpf"
	if paranoid > 2 {
		want, why = trigger.Poll, "perf_event_paranoid"
	}
	p := preparePuppet(t, path)
	s, seen := p.observe(Options{})
	numGC := p.tell("churn", 10)
	must(t, s.Stop())
	if s.about.Events != want || !strings.Contains(s.about.EventsNote, why) ||
		strings.Contains(s.about.EventsNote, "\n") || seen.last != numGC {
		t.Errorf("%s (%s) accounts for %d of %d cycles", s.about.Events, s.about.EventsNote, seen.last, numGC)
	}
}

// The program has its own mounts, process ids and clock, and its file exists
// only there.
func TestProgramInAContainer(t *testing.T) {
	testenv.NeedRoot(t, "making namespaces")
	namespaces := []string{"--mount", "--pid", "--time", "--monotonic=86400", "--fork", "--kill-child"}
	if text, err := exec.CommandContext(t.Context(),
		"unshare", append(namespaces, "true")...).CombinedOutput(); err != nil {
		testenv.Unavailable(t, fmt.Sprintf("unshare: %v: %s", err, text))
	}
	path := buildPuppet(t)
	each(t, exact, func(t *testing.T, source string) {
		t.Helper()
		p := preparePuppet(t, "unshare", "PATH="+os.Getenv("PATH"))
		p.cmd.Args = append(append(p.cmd.Args, namespaces...),
			"sh", "-ec", `mount -t tmpfs none "$1"; cp "$0" "$1/app"; exec "$1/app"`, path, t.TempDir())
		must(t, p.cmd.Start())
		before := p.tell("force", 0)
		var target Target
		children, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", p.cmd.Process.Pid))
		must(t, err)
		_, err = fmt.Sscan(string(children), &target.PID)
		must(t, err)

		began := mono.Now()
		s, seen := open(t, target, Options{Source: source})
		numGC := p.tell("churn", 10)
		must(t, s.Stop())
		if seen.first != before+1 || seen.last != numGC || seen.cycles[0].SweepTermination < began ||
			seen.cycles[0].End.Sub(began) > time.Hour {
			t.Errorf("cycles %d to %d, want %d to %d; from %d on, first %+v",
				seen.first, seen.last, before+1, numGC, began, seen.cycles[0])
		}
		initTime, _, _ := s.Progress()
		seen.agreeWith(p.finish(), initTime)
	})
}

func TestCheckTriesEverySource(t *testing.T) {
	got := verdicts()
	if len(got) != 3 || got[2] != (Verdict{Source: trigger.Poll}) && gcstate.PtraceScope() < "2" {
		t.Fatalf("got %v", got)
	}
	if os.Geteuid() != 0 && got[0].Err == nil {
		t.Error("ebpf is said to work without root")
	}
}
