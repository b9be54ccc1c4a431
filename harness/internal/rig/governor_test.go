//go:build rig

package rig

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"leadfoot/internal/test/testboard"
	"leadfoot/recording"
)

// A cpufreqEvent is a line of the kernel's own trace: a domain's new frequency,
// or else its new ceiling.
type cpufreqEvent struct {
	at                   recording.Time
	domain, kHz, ceiling int
}

var cpufreqLine = regexp.MustCompile(
	`(\d+)\.(\d{6}): cpu_frequency(?:: state=(\d+)|_limits: min=\d+ max=(\d+)) cpu_id=(\d+)`)

// traceCPUFreq returns what ftrace saw while run ran. It shares no code with the
// product's reading of the same events.
func traceCPUFreq(t *testing.T, run func()) (events []cpufreqEvent) {
	t.Helper()
	const dir = "/sys/kernel/tracing/instances/cpufreq"
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := os.Remove(dir); err != nil {
			t.Error(err)
		}
	}()
	writeSys(t, dir+"/trace_clock", "mono")
	writeSys(t, dir+"/set_event", "power:cpu_frequency power:cpu_frequency_limits")
	run()
	writeSys(t, dir+"/tracing_on", "0")
	for _, match := range cpufreqLine.FindAllStringSubmatch(readSys(t, dir, "trace"), -1) {
		var n [6]int
		for i := range n {
			n[i], _ = strconv.Atoi(match[i])
		}
		events = append(events, cpufreqEvent{recording.Time(n[1]*1e9 + n[2]*1e3), n[5] &^ 1, n[3], n[4]})
	}
	return events
}

func useKernelGovernors(t *testing.T, domain0, domain2 string) {
	t.Helper()
	setSys(t, cpufreqDir+"/policy0/scaling_governor", domain0)
	setSys(t, cpufreqDir+"/policy2/scaling_governor", domain2)
}

func governorEvents[E recording.Event](t *testing.T, path string, all func(*recording.File) ([]E, error)) []E {
	t.Helper()
	f, err := recording.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close() //nolint:errcheck // It was only read.
	events, err := all(f)
	if err != nil {
		t.Fatal(err)
	}
	return events
}

func checkGovernorWarnings(t *testing.T, path string) {
	t.Helper()
	for _, w := range governorEvents(t, path, recording.All[recording.Warning]) {
		if slices.Contains([]string{
			"limit_ignored", "policy_idle", "governor_died", "not_real_time", "frequencies_lost",
		}, w.Code) {
			t.Errorf("warning: %s", w.Message)
		}
	}
}

const rigCap = 900000

// Each domain has a kernel governor of its own and is checked by itself, so one
// run holds a source to both ondemand and schedutil.
func TestRigGovernorCapsEachCycle(t *testing.T) {
	for _, c := range []struct {
		events, domain0, domain2, policy string
		capped                           []int
	}{
		{"ebpf", "ondemand", "schedutil", "cap:900MHz", []int{0, 2}},
		{"watch", "schedutil", "ondemand", "cap:900MHz", []int{0, 2}},
		{"ebpf", "ondemand", "ondemand", "steer:900MHz,domains=2", []int{2}},
	} {
		t.Run(c.events+"/"+c.policy, func(t *testing.T) {
			useKernelGovernors(t, c.domain0, c.domain2)
			out, steered := filepath.Join(t.TempDir(), "run.lfr"), false
			trace := traceCPUFreq(t, func() {
				cmd := leadfootCommand(t, "run", "-o",
					out, "--meter", "none", "--events", c.events, "--policy", c.policy, "--", target("longmark"))
				var words strings.Builder
				cmd.Stderr = &words
				if err := cmd.Start(); err != nil {
					t.Fatal(err)
				}
				if len(c.capped) == 1 {
					steered = awaitSteering(t, cmd.Process.Pid)
				}
				if err := cmd.Wait(); err != nil {
					t.Fatalf("%v\n%s", err, &words)
				}
			})
			checkGovernorWarnings(t, out)
			cycles := governorEvents(t, out, recording.All[recording.Cycle])
			for domain, top := range map[int]int{0: 1200000, 2: 1800000} {
				events := slices.DeleteFunc(slices.Clone(trace), func(e cpufreqEvent) bool {
					return e.domain != domain
				})
				if !slices.ContainsFunc(events, func(e cpufreqEvent) bool { return e.kHz > rigCap }) {
					t.Errorf("domain %d never ran above the cap, so the test shows nothing", domain)
				}
				if slices.Contains(c.capped, domain) {
					checkCappedCycles(t, cycles, events, top)
				} else if i := slices.IndexFunc(events, func(e cpufreqEvent) bool {
					return e.ceiling != 0
				}); i >= 0 || !steered {
					t.Errorf("domain %d has a limit at event %d; a worker was seen on the other: %v",
						domain, i, steered)
				}
			}
			checkRecordedLimits(t, out, cycles, len(c.capped))
		})
	}
}

// awaitSteering reports whether a thread of the program is ever held to CPUs 2 and 3.
func awaitSteering(t *testing.T, harness int) bool {
	t.Helper()
	var program int
	eventually(t, "the program", func() bool {
		program = testboard.ChildOf(harness, target("longmark"))
		return program != 0
	})
	tasks := filepath.Join("/proc", strconv.Itoa(program), "task")
	for ; ; time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(tasks); err != nil {
			return false
		}
		for _, tid := range testboard.Moved(program) {
			if status, _ := os.ReadFile(filepath.Join(tasks, strconv.Itoa(tid), "status")); strings.Contains(
				string(status), "Cpus_allowed_list:\t2-3\n") {
				return true
			}
		}
	}
}

func isLong(c recording.Cycle) bool { return c.End.Sub(c.SweepTermination) > 500*time.Millisecond }

// checkCappedCycles wants the kernel to have capped one domain inside each long
// cycle and lifted the cap after it, with no higher frequency in between.
func checkCappedCycles(t *testing.T, cycles []recording.Cycle, events []cpufreqEvent, top int) {
	t.Helper()
	long := 0
	for n, c := range cycles {
		if !isLong(c) {
			continue
		}
		long++
		var after recording.Time
		if n > 0 {
			after = cycles[n-1].End
		}
		on := slices.IndexFunc(events, func(e cpufreqEvent) bool { return e.ceiling == rigCap && e.at > after })
		if on < 0 || events[on].at > c.End {
			t.Errorf("cycle %d was not capped", c.Number)
			continue
		}
		off := on + slices.IndexFunc(events[on:], func(e cpufreqEvent) bool { return e.ceiling == top })
		if off < on || events[off].at < c.End || n+1 < len(cycles) && events[off].at > cycles[n+1].End {
			t.Errorf("the cap of cycle %d was not lifted after it", c.Number)
			continue
		}
		kHz := 0
		for i, e := range events[:off] {
			// The kernel raises the ceiling and then traces that, and schedutil on
			// another CPU can act in between. No lift is written before the cycle's end.
			if e.at > c.End && e.kHz > rigCap {
				t.Logf("%d kHz, %v after cycle %d and %v before its lift was traced",
					e.kHz, e.at.Sub(c.End), c.Number, events[off].at.Sub(e.at))
				break
			}
			if e.kHz != 0 {
				kHz = e.kHz
			}
			if i <= on || e.kHz <= rigCap {
				continue
			}
			// The kernel traces a transition at its end, once for each of the domain's
			// two CPUs, and finishes one that began before the limit came.
			report := t.Errorf
			if i-on <= 2 && (i-on == 1 || events[i-1].kHz == e.kHz) {
				report = t.Logf
			}
			report("%d kHz, %v into the cap of cycle %d", e.kHz, e.at.Sub(events[on].at), c.Number)
		}
		if kHz > rigCap {
			t.Errorf("the clock stayed at %d kHz through cycle %d", kHz, c.Number)
		}
	}
	if t.Logf("%d cycles over 500 ms", long); long < 20 {
		t.Error("that is fewer than 20")
	}
}

func checkRecordedLimits(t *testing.T, path string, cycles []recording.Cycle, domains int) {
	t.Helper()
	limits := governorEvents(t, path, recording.All[recording.Limit])
	for _, c := range cycles {
		applied := 0
		for _, l := range limits {
			if l.Cycle == c.Number && l.MaxKHz == rigCap && l.Asked < l.Applied && l.Applied < c.End {
				applied++
			}
		}
		if isLong(c) && applied != domains {
			t.Errorf("the recording has %d caps applied in %+v, want %d: %+v", applied, c, domains, limits)
		}
	}
	// The program waits for each lift, so the trace cannot show what prompted it.
	if !slices.ContainsFunc(limits, func(l recording.Limit) bool {
		return l.MaxKHz == 0 && slices.ContainsFunc(cycles, func(c recording.Cycle) bool {
			return isLong(c) && c.End == l.Asked
		})
	}) {
		t.Errorf("no lift was asked for by the end of a cycle: %+v", limits)
	}
	if !slices.ContainsFunc(governorEvents(t, path, recording.All[recording.Frequency]),
		func(f recording.Frequency) bool { return !f.Polled && f.KHz == rigCap }) {
		t.Error("no frequency has the kernel's own time stamp")
	}
}

func TestRigGovernorActuators(t *testing.T) {
	useKernelGovernors(t, "powersave", "powersave")
	for policy, want := range map[string]int{
		"boost,domains=2": 1800000, "cap:1200MHz,domains=2,via=userspace": 1200000,
	} {
		out := filepath.Join(t.TempDir(), "run.lfr")
		trace := traceCPUFreq(t, func() {
			leadfoot(t, "run", "-o", out, "--meter", "none", "--events",
				"watch", "--policy", policy, "--", target("churn"), "-cycles", "4", "-live", "1", "-workers", "1")
		})
		checkGovernorWarnings(t, out)
		limits := governorEvents(t, out, recording.All[recording.Limit])
		if !slices.ContainsFunc(trace, func(e cpufreqEvent) bool { return e.domain == 2 && e.kHz == want }) ||
			!slices.ContainsFunc(limits, func(l recording.Limit) bool {
				return l.MinKHz+l.MaxKHz == want && l.Applied != 0
			}) {
			t.Errorf("%s never ran at %d kHz: %v, %+v", policy, want, trace, limits)
		}
	}

	o := finish(t, asUser(leadfootCommand(t, "run",
		"-o", "/tmp/refused.lfr", "--meter", "none", "--policy", "cap:900MHz", "--", target("churn"))))
	if o.status != 125 || o.stdout != "" || !strings.Contains(o.stderr, "use sudo") {
		t.Errorf("without root: %+v", o)
	}

	setSys(t, "/sys/devices/system/cpu/cpu2/online", "0")
	setSys(t, "/sys/devices/system/cpu/cpu3/online", "0")
	o = finish(t, leadfootCommand(t, "run", "-o",
		"/tmp/refused.lfr", "--meter", "none", "--policy", "cap:900MHz,domains=2", "--", target("churn")))
	if o.status != 125 || o.stdout != "" || !strings.Contains(o.stderr, "no domain 2 online") {
		t.Errorf("with the domain offline: %+v", o)
	}
}

func TestRigGovernorKills(t *testing.T) {
	useKernelGovernors(t, "ondemand", "ondemand")
	setSys(t, cpufreqDir+"/ondemand/up_threshold", "50")
	setSys(t, cpufreqDir+"/ondemand/sampling_down_factor", "50")
	setSys(t, cpufreqDir+"/policy0/scaling_min_freq", "720000")
	eventually(t, "the floor", func() bool { return readSys(t, cpufreqDir, "policy0/scaling_min_freq") == "720000" })
	path, err := exec.LookPath("leadfoot")
	if err != nil {
		t.Fatal(err)
	}
	r, journalled := rand.New(rand.NewPCG(5, 5)), 0
	for i := range 20 {
		k := testboard.Kill{
			Leadfoot: path, Churn: target("churn"), Root: "/", Events: "watch",
			Victim: []string{"both", "harness", "governor"}[i%3],
			Signal: []syscall.Signal{
				syscall.SIGKILL, syscall.SIGKILL, syscall.SIGKILL,
				syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGKILL, syscall.SIGQUIT, syscall.SIGABRT,
			}[i%9],
			Policy: []string{"cap:600MHz,via=userspace", "cap:600MHz", "steer:900MHz", "boost"}[i%4],
		}
		if strings.HasPrefix(k.Policy, "steer") {
			k.Events = "ebpf"
		}
		if k.Run(t, r) {
			journalled++
		}
	}
	if t.Logf("after %d of 20 kills, only the journal could put the board back", journalled); journalled == 0 {
		t.Error("no kill of both processes left a setting changed")
	}
}
