package gcevents

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	trace "leadfoot/internal/goruntime/gctrace"
	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
	"leadfoot/recording"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func eventually(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting until %s", what)
		}
	}
}

var verdicts = sync.OnceValue(Check)

// need ends a test whose source does not work for this user on this machine.
func need(tb testing.TB, source string) {
	tb.Helper()
	for _, v := range verdicts() {
		if v.Source == source && v.Err != nil {
			testenv.Unavailable(tb, v.Err.Error())
		}
	}
}

func each(t *testing.T, sources []string, test func(t *testing.T, source string)) {
	t.Helper()
	for _, source := range sources {
		t.Run(source, func(t *testing.T) {
			need(t, source)
			test(t, source)
		})
	}
}

func buildPuppet(tb testing.TB) string {
	tb.Helper()
	return testtarget.Build(tb, "testdata/puppet", testtarget.Options{Stripped: true, PIE: true})
}

// A puppet is a running testdata/puppet.
type puppet struct {
	tb     testing.TB
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	stderr bytes.Buffer
}

func preparePuppet(tb testing.TB, path string, env ...string) *puppet {
	tb.Helper()
	p := &puppet{tb: tb, cmd: exec.Command(path)}
	p.cmd.Env, p.cmd.Stderr = append([]string{"GODEBUG=gctrace=1"}, env...), &p.stderr
	in, inErr := p.cmd.StdinPipe()
	out, outErr := p.cmd.StdoutPipe()
	must(tb, errors.Join(inErr, outErr))
	p.in, p.out = in, bufio.NewReader(out)
	tb.Cleanup(func() {
		if p.cmd.Process != nil && p.cmd.ProcessState == nil {
			_ = p.cmd.Process.Kill() // It may have ended.
			_ = p.cmd.Wait()         // It was killed.
		}
	})
	return p
}

func startPuppet(tb testing.TB, path string, env ...string) *puppet {
	tb.Helper()
	p := preparePuppet(tb, path, env...)
	must(tb, p.cmd.Start())
	p.tell("force", 0)
	return p
}

// hold starts the puppet, and runs meanwhile before its first instruction.
func (p *puppet) hold(meanwhile func(Target)) {
	p.tb.Helper()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true}
	if err := p.cmd.Start(); errors.Is(err, os.ErrPermission) {
		testenv.Unavailable(p.tb, "ptrace is forbidden")
	} else {
		must(p.tb, err)
	}
	_, err := unix.Wait4(p.cmd.Process.Pid, nil, 0, nil)
	must(p.tb, err)
	meanwhile(Target{PID: p.cmd.Process.Pid, Held: true})
	must(p.tb, unix.PtraceDetach(p.cmd.Process.Pid))
}

// observe starts the puppet under a source.
func (p *puppet) observe(o Options) (s *Source, seen *log) {
	p.tb.Helper()
	p.hold(func(target Target) { s, seen = open(p.tb, target, o) })
	return s, seen
}

func (p *puppet) running() Target { return Target{PID: p.cmd.Process.Pid} }

func (p *puppet) send(verb string, n int) {
	p.tb.Helper()
	_, err := fmt.Fprintln(p.in, verb, n)
	must(p.tb, err)
}

// tell gives a command and returns NumGC once it is carried out.
func (p *puppet) tell(verb string, n int) (numGC int64) {
	p.tb.Helper()
	p.send(verb, n)
	_, err := fmt.Fscanln(p.out, &numGC)
	must(p.tb, err)
	return numGC
}

// awaitExit leaves the puppet unreaped, with its memory gone.
func (p *puppet) awaitExit() {
	p.tb.Helper()
	must(p.tb, unix.Waitid(unix.P_PID, p.cmd.Process.Pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil))
}

// finish ends the puppet and returns its gctrace lines by number.
func (p *puppet) finish() map[int64]trace.Line {
	p.tb.Helper()
	must(p.tb, p.in.Close())
	if err := p.cmd.Wait(); err != nil {
		p.tb.Fatalf("%v\n%s", err, &p.stderr)
	}
	lines := map[int64]trace.Line{}
	for text := range strings.Lines(p.stderr.String()) {
		if text, whole := strings.CutSuffix(text, "\n"); whole {
			line, err := trace.Parse(text)
			must(p.tb, err)
			lines[line.Number] = line
		}
	}
	return lines
}

// codeIn returns the instructions that the puppet has in memory.
func codeIn(tb testing.TB, p *puppet) string {
	tb.Helper()
	maps, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", p.cmd.Process.Pid))
	must(tb, err)
	for line := range strings.Lines(string(maps)) {
		var from, to uint64
		if _, err := fmt.Sscanf(line, "%x-%x r-xp", &from, &to); err != nil || !strings.Contains(line, p.cmd.Path) {
			continue
		}
		code := make([]byte, to-from)
		local := unix.Iovec{Base: &code[0]}
		local.SetLen(len(code))
		_, err := unix.ProcessVMReadv(p.cmd.Process.Pid,
			[]unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(from), Len: len(code)}}, 0)
		must(tb, err)
		return string(code)
	}
	tb.Fatalf("no code among:\n%s", maps)
	return ""
}

// confine keeps a process that has one thread, and its future threads, on one CPU.
func confine(tb testing.TB, pid int) {
	tb.Helper()
	var allowed, one unix.CPUSet
	must(tb, unix.SchedGetaffinity(pid, &allowed))
	for cpu := 0; one.Count() == 0; cpu++ {
		if allowed.IsSet(cpu) {
			one.Set(cpu)
		}
	}
	must(tb, unix.SchedSetaffinity(pid, &one))
}

// A log is a sink that checks that every number comes once and in order.
type log struct {
	tb testing.TB
	// forcedIsRacy is set for a runtime that marks the next cycle as forced before it has printed this one.
	forcedIsRacy bool

	mu       sync.Mutex
	cycles   []recording.Cycle
	sweeps   []recording.Sweep
	warnings []recording.Warning
	missed   int64
	// first and last are the numbers accounted for.
	first, last int64
}

func open(tb testing.TB, target Target, o Options) (*Source, *log) {
	tb.Helper()
	seen := &log{tb: tb}
	s, err := Open(target, o, seen)
	must(tb, err)
	tb.Cleanup(func() { must(tb, s.Stop()) })
	seen.forcedIsRacy = strings.HasPrefix(s.about.GoVersion, "go1.19")
	return s, seen
}

func (l *log) Write(e recording.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	account := func(first, count int64) {
		if l.first == 0 {
			l.first = first
		} else if first != l.last+1 {
			l.tb.Errorf("%+v follows number %d", e, l.last)
		}
		l.last = first + count - 1
	}
	switch e := e.(type) {
	case recording.Cycle:
		account(e.Number, 1)
		l.cycles = append(l.cycles, e)
	case recording.Missed:
		account(e.First, e.Count)
		l.missed += e.Count
	case recording.Sweep:
		l.sweeps = append(l.sweeps, e)
	case recording.Warning:
		l.warnings = append(l.warnings, e)
	}
}

// agreeWith checks all that each cycle says against the runtime's own line.
func (l *log) agreeWith(lines map[int64]trace.Line, initTime recording.Time) {
	l.tb.Helper()
	// gctrace keeps two digits, whole milliseconds from ten on, and no nanoseconds.
	printed := func(d time.Duration) time.Duration {
		unit := time.Microsecond
		for unit < time.Millisecond && d >= 100*unit {
			unit *= 10
		}
		return d.Truncate(unit)
	}
	for _, c := range l.cycles {
		line, ok := lines[c.Number]
		ok = ok && !c.Late && c.SweepTermination.Sub(initTime).Truncate(time.Millisecond) == line.At &&
			printed(c.Mark.Sub(c.SweepTermination)) == line.SweepTermination &&
			printed(c.MarkTermination.Sub(c.Mark)) == line.Mark &&
			printed(c.End.Sub(c.MarkTermination)) == line.MarkTermination
		if w := c.Work; w != nil {
			ok = ok && line.Work == recording.MarkWork{
				Assist: printed(w.Assist), Background: printed(w.Background), Idle: printed(w.Idle),
			}
		}
		if h := c.Heap; h != nil {
			const mb = 1<<20 - 1
			ok = ok && h.StartBytes&^mb == line.Heap.StartBytes && h.EndBytes&^mb == line.Heap.EndBytes &&
				h.LiveBytes&^mb == line.Heap.LiveBytes &&
				(h.GoalBytes&^mb == line.Heap.GoalBytes || h.GoalBytes == 0 && line.Forced)
		}
		if c.Forced != nil {
			mayBeOfNext := l.forcedIsRacy && lines[c.Number+1].Forced == line.Forced
			ok = ok && (*c.Forced == line.Forced || mayBeOfNext) && c.Procs == line.Procs
		}
		if !ok {
			l.tb.Errorf("cycle %+v with %+v and %+v\ndisagrees with %+v", c, c.Work, c.Heap, line)
		}
	}
}

// detailed counts the cycles that have all that memory can tell.
func (l *log) detailed() (n int) {
	for _, c := range l.cycles {
		if c.Work != nil && c.Heap != nil && c.Forced != nil {
			n++
		}
	}
	return n
}
