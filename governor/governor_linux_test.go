package governor

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"leadfoot/governor/internal/undo"
	"leadfoot/internal/goruntime/trigger"
	"leadfoot/internal/test/testboard"
	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
	"leadfoot/recording"
	"leadfoot/sampler"
	"leadfoot/sampler/gc"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// set changes a variable until the test ends.
func set(t *testing.T, timeout *time.Duration, d time.Duration) {
	t.Helper()
	old := *timeout
	*timeout = d
	t.Cleanup(func() { *timeout = old })
}

type tape struct {
	mu     sync.Mutex
	events []recording.Event
}

func (t *tape) Write(e recording.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.events = append(t.events, e)
}

func all[E recording.Event](t *tape) (found []E) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range t.events {
		if e, ok := e.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

func (t *tape) warning(code string) string {
	for _, w := range all[recording.Warning](t) {
		if w.Code == code {
			return w.Message
		}
	}
	return ""
}

// A session is a prepared governor, whose board must end up as it was found.
type session struct {
	*Governor
	*tape
}

func prepare(tb testing.TB, root, spec string) session {
	tb.Helper()
	s := session{tape: &tape{}}
	var err error
	s.Governor, err = Prepare(Options{Root: root, Spec: mustParse(tb, spec)}, s.tape)
	must(tb, err)
	found := testboard.Settings(root)
	tb.Cleanup(func() {
		must(tb, s.Stop())
		checkBack(tb, root, found)
	})
	return s
}

func checkBack(tb testing.TB, root string, found map[string]string) {
	tb.Helper()
	if diff := cmp.Diff(found, testboard.Settings(root)); diff != "" || testboard.Journalled(root) {
		tb.Errorf("journal left: %v; settings (-found +left):\n%s", testboard.Journalled(root), diff)
	}
}

// follow starts churn, and returns its PID and its source of events.
func follow(tb testing.TB, churn string, o gc.Options, sink recording.Sink, env ...string) (int, gc.Source) {
	tb.Helper()
	if o.Edges = true; o.Source == trigger.EBPF {
		testenv.NeedRoot(tb, "eBPF")
	}
	cmd := exec.Command(churn, "-stdin")
	cmd.Env = env
	stdin, err := cmd.StdinPipe()
	must(tb, err)
	stdout, err := cmd.StdoutPipe()
	must(tb, err)
	must(tb, cmd.Start())
	tb.Cleanup(func() { must(tb, errors.Join(stdin.Close(), cmd.Wait())) })
	var ready string
	_, err = fmt.Fscanln(stdout, &ready)
	must(tb, err)
	source, err := gc.Open(sampler.Target{PID: cmd.Process.Pid}, o, sink)
	if err != nil {
		testenv.Unavailable(tb, err.Error())
	}
	tb.Cleanup(func() { must(tb, source.Stop()) })
	return cmd.Process.Pid, source
}

func (s session) govern(tb testing.TB, churn string, o gc.Options, env ...string) int {
	tb.Helper()
	pid, source := follow(tb, churn, o, s.tape, env...)
	edges, err := source.Edges()
	must(tb, err)
	must(tb, s.Start(pid, edges))
	return pid
}

func awaitValue(t *testing.T, root, name, value string) {
	t.Helper()
	testboard.Await(t, name+" to hold "+value, func() bool { return testboard.Get(root, name) == value })
}

func TestGoverningAProgram(t *testing.T) {
	if testing.Short() {
		t.Skip("it governs a real program for seconds")
	}
	churn := testtarget.Churn(t, testtarget.Options{})
	for _, c := range []struct{ source, spec, file, during, between string }{
		{trigger.EBPF, "cap:900MHz,domains=1", "scaling_max_freq", "900000", "1800000"},
		{trigger.Watch, "cap:900MHz,domains=1,via=userspace", "scaling_setspeed", "900000", "1800000"},
		{trigger.Poll, "boost,domains=1", "scaling_min_freq", "1800000", "600000"},
		{trigger.Poll, "midpoint:600MHz,domains=1", "scaling_max_freq", "1200000", "1800000"},
	} {
		t.Run(c.spec, func(t *testing.T) {
			root := testboard.New(t)
			s := prepare(t, root, c.spec)
			s.govern(t, churn, gc.Options{Source: c.source})
			awaitValue(t, root, "policy1/"+c.file, c.during)
			awaitValue(t, root, "policy1/"+c.file, c.between)
			testboard.Await(t, "20 limits", func() bool { return len(all[recording.Limit](s.tape)) >= 20 })
			must(t, s.Stop())

			limits := all[recording.Limit](s.tape)
			for i, l := range limits[:20] {
				want := map[int]string{0: c.during, 1: "0"}[i%2]
				if fmt.Sprint(l.MinKHz+l.MaxKHz) != want || l.Domain != 1 || l.Cycle == 0 ||
					l.Cycle != limits[i&^1].Cycle || l.Asked == 0 || l.Written <= l.Asked {
					t.Errorf("limit %d is %+v, want %s kHz", i, l, want)
				}
			}
			if g := all[recording.Governed](s.tape); len(g) != 1 || len(g[0].KHz) != 1 ||
				g[0].RealTime == (s.warning("not_real_time") != "") {
				t.Errorf("governed: %+v; warnings: %v", g, all[recording.Warning](s.tape))
			}
			if s.CPUTime() <= 0 || s.warning("governor_died")+s.warning("policy_idle") != "" {
				t.Errorf("CPU time %v; warnings: %v", s.CPUTime(), all[recording.Warning](s.tape))
			}
		})
	}

	t.Run("stock with edges", func(t *testing.T) {
		root := testboard.New(t)
		s := prepare(t, root, "stock")
		s.govern(t, churn, gc.Options{Source: trigger.Poll})
		testboard.Await(t, "cycles", func() bool { return len(all[recording.Cycle](s.tape)) >= 3 })
		must(t, s.Stop())
		if _, err := os.Stat(filepath.Join(root, "run")); err == nil || s.CPUTime() <= 0 ||
			len(all[recording.Limit](s.tape)) > 0 {
			t.Errorf("state folder: %v; CPU time %v; limits %v", err, s.CPUTime(), all[recording.Limit](s.tape))
		}
	})

	t.Run("steer", func(t *testing.T) {
		if runtime.NumCPU() < 2 {
			t.Skip("steering needs two CPUs")
		}
		root := testboard.New(t)
		s := prepare(t, root, "steer:900MHz,domains=1")
		pid := s.govern(t, churn, gc.Options{Source: trigger.EBPF, Workers: true}, "GOMAXPROCS=4")
		testboard.Await(t, "a thread to move", func() bool { return testboard.Moved(pid) != nil })
		testboard.Await(t, "it to come back", func() bool { return testboard.Moved(pid) == nil })
		// The harness must be able to do it alone.
		testboard.Await(t, "the governor to stop with a thread away", func() bool {
			must(t, s.child.cmd.Process.Signal(syscall.SIGCONT))
			time.Sleep(3 * time.Millisecond)
			must(t, s.child.cmd.Process.Signal(syscall.SIGSTOP))
			time.Sleep(3 * time.Millisecond)
			return testboard.Moved(pid) != nil
		})
		must(t, s.child.cmd.Process.Kill())
		must(t, s.Stop())
		if moved := testboard.Moved(pid); moved != nil || slices.ContainsFunc(all[recording.Limit](s.tape),
			func(l recording.Limit) bool { return l.Domain != 1 }) {
			t.Errorf("threads %v are still away; limits: %v", moved, all[recording.Limit](s.tape))
		}
	})

	t.Run("edges that will not come", func(t *testing.T) {
		s := prepare(t, testboard.New(t), "cap:900MHz,sweep")
		wantError(t, "no source", s.Start(0, nil), "nothing to act on")
		wantError(t, "no sweeps", s.Start(0, trigger.Plan{Source: trigger.Watch}.Feed(nil)),
			"end of this program's sweep")
		wantError(t, "no descriptors", s.Start(0, trigger.Plan{Source: trigger.EBPF, Sweeps: true}.Feed(nil)),
			"0 descriptors")
		if must(t, s.Stop()); s.warning("policy_idle") == "" {
			t.Error("a policy that never started says nothing")
		}
	})
}

func TestStockRecordsClocksAndNeedsNothing(t *testing.T) {
	bare := prepare(t, t.TempDir(), "stock")
	if must(t, errors.Join(bare.Start(0, nil), bare.Stop(), bare.Stop())); len(bare.events) > 0 {
		t.Errorf("without cpufreq: %v", bare.events)
	}

	root := testboard.New(t)
	s := prepare(t, root, "stock")
	testboard.Set(t, root, "policy1/scaling_cur_freq", "898765")
	testboard.Await(t, "the change", func() bool { return len(all[recording.Frequency](s.tape)) > 2 })
	var got []string
	for _, f := range all[recording.Frequency](s.tape) {
		got = append(got, fmt.Sprint(f.Domain, f.KHz, f.Polled))
	}
	if want := []string{"0 1200000 true", "1 1800000 true", "1 900000 true"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUserspacePutsTunablesBack(t *testing.T) {
	root := testboard.New(t)
	testboard.Set(t, root, "policy1/ondemand/sampling_down_factor", "50")
	s := prepare(t, root, "always:900MHz,via=userspace")
	must(t, s.Start(0, nil))
	if got := testboard.Get(root, "policy0/scaling_governor") + " " + testboard.Get(root,
		"policy0/scaling_setspeed"); got != "userspace 900000" {
		t.Errorf("while governed: %s", got)
	}
	// As the kernel does when ondemand comes back.
	testboard.Set(t, root, "ondemand/up_threshold", "95")
	testboard.Set(t, root, "policy1/ondemand/sampling_down_factor", "1")
}

func TestTheBoardsOwnLimitsAreRespected(t *testing.T) {
	root := testboard.New(t)
	testboard.Set(t, root, "policy0/scaling_max_freq", "720000")
	testboard.Set(t, root, "policy1/scaling_min_freq", "1200000")
	s := prepare(t, root, "always:900MHz")
	must(t, s.Start(0, nil))
	for name, want := range map[string]string{"policy0/scaling_max_freq": "720000",
		"policy1/scaling_min_freq": "900000", "policy1/scaling_max_freq": "900000"} {
		if got := testboard.Get(root, name); got != want {
			t.Errorf("%s holds %s, want %s", name, got, want)
		}
	}
	if w := s.warning("already_limited"); !strings.Contains(w, "domain 0") {
		t.Errorf("warning: %q", w)
	}
}

func TestIgnoredLimitsAreFlagged(t *testing.T) {
	for _, c := range []struct{ kernel, hardware, want string }{
		{"900000", "900000", ""}, {"1200000", "1200000", "the kernel ignored"},
		{"900000", "1200000", "the hardware ignored"},
	} {
		t.Run(c.kernel+" "+c.hardware, func(t *testing.T) {
			t.Parallel()
			root := testboard.New(t)
			testboard.Set(t, root, "policy0/scaling_cur_freq", c.kernel)
			testboard.Set(t, root, "policy0/cpuinfo_cur_freq", c.hardware)
			s := prepare(t, root, "always:900MHz,domains=0")
			must(t, s.Start(0, nil))
			testboard.Await(t, "the limit", func() bool { return len(all[recording.Limit](s.tape)) > 0 })
			must(t, s.Stop())
			if got := s.warning("limit_ignored"); !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
				t.Errorf("warning %q, want %q", got, c.want)
			}
		})
	}
}

const cooler = "../../../../class/thermal/cooling_device1/"

func TestAThermalLimitIsWaitedOut(t *testing.T) {
	root := testboard.New(t)
	testboard.Set(t, root, cooler+"type", "cpufreq-cpu0")
	testboard.Set(t, root, cooler+"cur_state", "1")
	testboard.Set(t, root, "policy0/scaling_max_freq", "900000")
	var cooling sync.WaitGroup
	defer cooling.Wait()
	cooling.Go(func() {
		time.Sleep(200 * time.Millisecond)
		// In place, since a kernel's attribute is never seen empty.
		f, _ := os.OpenFile(filepath.Join(root, testboard.CPUFreq, "policy0/scaling_max_freq"), os.O_WRONLY, 0)
		if _, err := f.WriteString("1200000\n"); errors.Join(err, f.Close()) != nil {
			t.Error(err)
		}
		testboard.Set(t, root, cooler+"cur_state", "0")
	})
	s := prepare(t, root, "always:600MHz")
	must(t, errors.Join(s.Start(0, nil), s.Stop()))
	if got := testboard.Get(root, "policy0/scaling_max_freq"); got != "1200000" {
		t.Errorf("the ceiling was left at %s", got)
	}
}

func TestPrepareRefuses(t *testing.T) {
	set(t, &coolingTimeout, 0)
	for _, c := range []struct {
		spec  string
		files map[string]string
		want  string
	}{
		{"cap:900MHz", map[string]string{cooler + "type": "thermal-cpufreq-0", cooler + "cur_state": "2"},
			"let the board cool"},
		{"cap:900MHz,domains=1", map[string]string{"policy1/affected_cpus": ""}, "domain 1 is offline"},
		{"cap:900MHz", map[string]string{"policy0/scaling_max_freq": "fast"}, `holds "fast"`},
		{"cap:3GHz", nil, "out of range"},
	} {
		root := testboard.New(t)
		for name, value := range c.files {
			testboard.Set(t, root, name, value)
		}
		found := testboard.Settings(root)
		_, err := Prepare(Options{Root: root, Spec: mustParse(t, c.spec)}, &tape{})
		wantError(t, c.spec, err, c.want)
		checkBack(t, root, found)
	}
	_, err := Prepare(Options{Root: t.TempDir(), Spec: mustParse(t, "boost")}, &tape{})
	wantError(t, "an empty root", err, "no cpufreq")
}

// A Snapdragon's limiter lowers no ceiling, so a lowered one is the user's there too.
func TestACeilingOnASnapdragonIsKept(t *testing.T) {
	root := testboard.New(t)
	testboard.Set(t, root, "policy1/scaling_driver", "qcom-cpufreq-hw")
	testboard.Set(t, root, "policy1/scaling_max_freq", "1200000")
	if s := prepare(t, root, "always:900MHz"); s.warning("ceiling_found") == "" {
		t.Error("the ceiling was not reported")
	}
}

func TestAFanAndAnUnchosenOfflineDomainAreNoObstacle(t *testing.T) {
	root := testboard.New(t)
	testboard.Set(t, root, cooler+"type", "pwm-fan")
	testboard.Set(t, root, cooler+"cur_state", "3")
	testboard.Set(t, root, "policy1/affected_cpus", "")
	s := prepare(t, root, "always:900MHz")
	must(t, s.Start(0, nil))
	if testboard.Get(root, "policy1/scaling_max_freq") != "1800000" || s.warning("domain_offline") == "" {
		t.Errorf("settings %v, warnings %v", testboard.Settings(root), all[recording.Warning](s.tape))
	}
}

func TestASecondInstanceIsRefused(t *testing.T) {
	set(t, &lockTimeout, 0)
	root := testboard.New(t)
	first := prepare(t, root, "always:900MHz")
	must(t, first.Start(0, nil))

	_, err := Prepare(Options{Root: root, Spec: mustParse(t, "boost")}, &tape{})
	wantError(t, "a second policy", err, fmt.Sprintf("another leadfoot is governing this board (process %d)",
		os.Getpid()))
	if _, err := Restore(root); !errors.Is(err, undo.ErrBusy) {
		t.Errorf("restore: %v", err)
	}
	seen := &tape{}
	observer, err := Prepare(Options{Root: root}, seen)
	must(t, err)
	if must(t, observer.Stop()); seen.warning("governed_by_another") == "" ||
		testboard.Get(root, "policy0/scaling_max_freq") != "900000" {
		t.Errorf("beside stock: settings %v, warnings %v", testboard.Settings(root), all[recording.Warning](seen))
	}
	must(t, first.Stop())
	prepare(t, root, "boost")
}

func TestTheGovernorsDeathIsUndoneAndFlagged(t *testing.T) {
	for signal, want := range map[syscall.Signal]string{
		syscall.SIGKILL: "for lack of memory", syscall.SIGTERM: "terminated",
		syscall.SIGSEGV: "segmentation", syscall.SIGSTOP: "did not answer for 50ms",
	} {
		t.Run(signal.String(), func(t *testing.T) {
			root := testboard.New(t)
			found := testboard.Settings(root)
			s := prepare(t, root, "always:900MHz,domains=0")
			must(t, s.Start(0, nil))
			must(t, s.child.cmd.Process.Signal(signal))
			if signal == syscall.SIGSTOP {
				set(t, &stopTimeout, 50*time.Millisecond)
				must(t, s.Stop())
			}
			testboard.Await(t, "the warning", func() bool { return s.warning("governor_died") != "" })
			checkBack(t, root, found)
			must(t, s.Stop())
			if limits := all[recording.Limit](s.tape); len(limits) != 2 || limits[1].MaxKHz != 0 ||
				!strings.Contains(s.warning("governor_died"), want) {
				t.Errorf("limits %+v; warning %q", limits, s.warning("governor_died"))
			}
		})
	}
}

func TestAGovernorThatIsTooSlowToStartSaysSo(t *testing.T) {
	root := testboard.New(t)
	found := testboard.Settings(root)
	s := prepare(t, root, "always:900MHz")
	set(t, &stopTimeout, 0)
	if err := s.Start(0, nil); err == nil || !strings.Contains(err.Error(), "left it no CPU time") {
		t.Errorf("got %v", err)
	}
	checkBack(t, root, found)
}

func TestTheNextStartRestoresFromTheJournal(t *testing.T) {
	for _, spec := range []string{"stock", "cap:900MHz"} {
		root := testboard.New(t)
		found := testboard.Settings(root)
		killed := prepare(t, root, "cap:900MHz,via=userspace")
		must(t, errors.Join(killed.journal.Save(), killed.Stop()))
		testboard.Set(t, root, "policy0/scaling_governor", "userspace")
		testboard.Set(t, root, "policy0/scaling_setspeed", "900000")

		s := prepare(t, root, spec)
		if checkBack(t, root, found); s.warning("settings_restored") == "" {
			t.Errorf("%s says nothing of it", spec)
		}
	}
}
