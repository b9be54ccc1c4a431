//go:build rig

package rig

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime/gcevents"
	"leadfoot/internal/goruntime/gctrace"
	"leadfoot/internal/goruntime/trigger"
	"leadfoot/internal/linux/mono"
	"leadfoot/recording"
	"leadfoot/sampler"
	"leadfoot/sampler/gc"
)

// An eventsRun is churn, run from its first instruction under an event source.
type eventsRun struct {
	source gc.Source
	numGC  int64
	lines  map[int64]gctrace.Line

	mu             sync.Mutex
	cycles         []recording.Cycle
	missed, sweeps int64
	edges          map[recording.EdgeKind]int64
}

func (r *eventsRun) Write(e recording.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch e := e.(type) {
	case recording.Cycle:
		r.cycles = append(r.cycles, e)
	case recording.Missed:
		r.missed += e.Count
	case recording.Sweep:
		r.sweeps++
	}
}

func eventsMust(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func eventsObserve(t *testing.T, program string, o gc.Options) (*eventsRun, error) {
	t.Helper()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), target(program), "-cycles=12", "-live=1")
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{"GODEBUG=gctrace=1"}, &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true}
	eventsMust(t, cmd.Start())
	pid := cmd.Process.Pid
	_, err := unix.Wait4(pid, nil, 0, nil)
	eventsMust(t, err)

	r := &eventsRun{lines: map[int64]gctrace.Line{}, edges: map[recording.EdgeKind]int64{}}
	if r.source, err = gc.Open(sampler.Target{PID: pid, Held: true}, o, r); err != nil {
		eventsMust(t, cmd.Process.Kill())
		_ = cmd.Wait() // It was killed.
		return nil, err
	}
	feed, err := r.source.Edges()
	eventsMust(t, err)
	plan, err := trigger.PlanOf(feed)
	eventsMust(t, err)
	reader, err := trigger.Open(plan, feed.Files)
	eventsMust(t, err, feed.Close())
	exited, err := unix.PidfdOpen(pid, 0)
	eventsMust(t, err, reader.WakeOn(exited), unix.PtraceDetach(pid))
	for deadline := mono.Now().Add(5 * time.Minute); ; {
		edge, err := reader.Next(deadline)
		if errors.Is(err, trigger.ErrWoken) {
			break
		} else if err != nil || edge.Kind == recording.Tick {
			t.Fatalf("%+v, %v", edge, err)
		}
		r.edges[edge.Kind]++
	}
	eventsMust(t, reader.Close(), unix.Close(exited), r.source.Stop(), cmd.Wait())
	_, err = fmt.Sscanf(stdout.String(), "numgc %d", &r.numGC)
	eventsMust(t, err)
	for text := range strings.Lines(stderr.String()) {
		line, err := gctrace.Parse(strings.TrimSpace(text))
		eventsMust(t, err)
		r.lines[line.Number] = line
	}
	return r, nil
}

func eventsCheck(t *testing.T, program string, o gc.Options, want string, noteHas ...string) *eventsRun {
	t.Helper()
	o.Edges = true
	r, err := eventsObserve(t, program, o)
	eventsMust(t, err)
	s, seen := r.source.Describe(), int64(len(r.cycles))
	t.Logf("%s for %s: %d of %d cycles, %d missed, edges by kind %v; %s",
		s.Events, s.Arch, seen, r.numGC, r.missed, r.edges, s.EventsNote)
	if s.Events != want {
		t.Errorf("the source is not %s", want)
	}
	for _, text := range noteHas {
		if !strings.Contains(s.EventsNote, text) {
			t.Errorf("the note does not say %q", text)
		}
	}
	starts, ends := r.edges[recording.CycleStart], r.edges[recording.CycleEnd]
	if want == "poll" {
		// The last cycle may end after the last look at the program's memory.
		if lacking := r.numGC - seen - r.missed; lacking < 0 || lacking > 1 || seen == 0 || starts == 0 ||
			starts != ends {
			t.Error("cycles are not accounted for")
		}
	} else if seen != r.numGC || starts != r.numGC || ends != r.numGC {
		t.Error("cycles or edges are lacking")
	}
	detailed := 0
	for _, c := range r.cycles {
		line := r.lines[c.Number]
		if c.Late || !line.Agrees(c) {
			t.Errorf("%+v disagrees with %+v", c, line)
		}
		if c.Work == nil || c.Heap == nil || c.Forced == nil {
			continue
		}
		detailed++
		if c.Heap.LiveBytes>>20<<20 != line.Heap.LiveBytes || *c.Forced != line.Forced || c.Procs != line.Procs ||
			(c.Work.Background-line.Work.Background).Abs() > time.Millisecond {
			t.Errorf("%+v with %+v and %+v disagrees with %+v", c, c.Work, c.Heap, line)
		}
	}
	if detailed == 0 {
		t.Error("no cycle has its work, its heap and its cause")
	}
	return r
}

func TestRigEventsEBPF(t *testing.T) { checkEBPF(t, "churn-pie") }

func checkEBPF(t *testing.T, program string) {
	t.Helper()
	r := eventsCheck(t, program, gc.Options{Workers: true}, "ebpf")
	if r.sweeps < r.numGC-1 || r.edges[recording.SweepEnd] != r.sweeps {
		t.Errorf("%d sweeps", r.sweeps)
	}
	if turns := r.edges[recording.WorkerStart]; turns == 0 || turns != r.edges[recording.WorkerStop] {
		t.Error("the turns of dedicated workers do not pair up")
	}
}

func TestRigEventsWatch(t *testing.T) {
	eventsCheck(t, "churn-pie", gc.Options{Source: "watch"}, "watch")
}

func TestRigEventsPoll(t *testing.T) {
	eventsCheck(t, "churn-pie", gc.Options{Source: "poll"}, "poll")
}

func TestRigEvents32BitProgram(t *testing.T) {
	eventsCheck(t, "churn-arm", gc.Options{}, "poll", "not ebpf (a 64-bit kernel", "not watch", "GOARCH=arm64")
	if _, err := eventsObserve(t, "churn-arm", gc.Options{Source: "ebpf"}); err == nil ||
		!strings.Contains(err.Error(), "32-bit") {
		t.Errorf("asking for ebpf: %v", err)
	}
}

// TestRigEventsOrdinaryUser runs itself again without root, at each level.
func TestRigEventsOrdinaryUser(t *testing.T) {
	const setting = "/proc/sys/kernel/perf_event_paranoid"
	switch {
	case os.Geteuid() == 0:
		for _, level := range []string{"2", "3"} {
			setSys(t, setting, level)
			o := finish(t, asUser(exec.CommandContext(t.Context(), "rig.test", "-test.v", "-test.run=^"+t.Name()+"$")))
			t.Log(o.stdout, o.stderr)
			if o.status != 0 || !strings.Contains(o.stdout, "--- PASS") {
				t.Errorf("failed at level %s", level)
			}
		}
	case readSys(t, setting) == "2":
		eventsCheck(t, "churn-pie", gc.Options{}, "watch", "use sudo")
	default:
		eventsCheck(t, "churn-pie", gc.Options{}, "poll", "kernel.perf_event_paranoid is 3")
	}
}

func TestRigEventsCheck(t *testing.T) {
	for _, verdict := range gcevents.Check() {
		if verdict.Err != nil {
			t.Errorf("%s: %v", verdict.Source, verdict.Err)
		}
	}
}
