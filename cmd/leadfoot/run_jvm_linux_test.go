package main

import (
	"bytes"
	"encoding/json"
	"io"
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

	"github.com/kballard/go-shellquote"

	"leadfoot/analysis"
	"leadfoot/internal/linux/proc"
	"leadfoot/internal/test/testboard"
	"leadfoot/internal/test/testjvm"
	"leadfoot/internal/test/testssh"
	"leadfoot/internal/test/testtarget"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// A jvm is a command whose JVM logs its own pauses.
type jvm struct {
	command []string
	log     string
}

func smallJVM(t *testing.T, options ...string) jvm {
	t.Helper()
	if testing.Short() {
		t.Skip("it compiles a Java program")
	}
	log := filepath.Join(testtarget.PublicDir(t), "gc.log")
	return jvm{append(testjvm.Churn(t, append(options, "-Xmx40m", testjvm.LogOption(log))...), "120", "8"), log}
}

func (v *invocation) fullReport() *analysis.Report {
	v.t.Helper()
	f, err := recording.Open(filepath.Join(v.Dir, "run.lfr"))
	if err != nil {
		v.t.Fatal(err)
	}
	v.t.Cleanup(func() { _ = f.Close() })
	r, err := analysis.Analyze(f)
	if err != nil {
		v.t.Fatal(err)
	}
	return r
}

// checkCounts wants every pause counted, and the last one seen. It came just before the exit. It returns the lengths
// that the JVM logged.
func (j jvm) checkCounts(t *testing.T, r *analysis.Report) []time.Duration {
	t.Helper()
	counts, lengths := testjvm.Logged(t, j.log)
	n := len(r.Cycles)
	if n+int(r.MissedCycles) != len(lengths) || n == 0 || int(r.Cycles[n-1].Number) != len(lengths) {
		t.Fatalf("%d cycles and %d missed ones, but the JVM logged %v", n, r.MissedCycles, counts)
	}
	if r.Events == "watch" && r.MissedCycles > 0 || *r.Runtime != "hotspot" {
		t.Errorf("%s missed %d cycles of the runtime %s", r.Events, r.MissedCycles, *r.Runtime)
	}
	for _, k := range r.Kinds {
		want, named := map[string]int{"young": counts["Young"], "full": counts["Full"]}[k.Kind]
		if named && r.MissedCycles == 0 && int(k.Cycles) != want {
			t.Errorf("%d %s pauses, but the JVM logged %v", k.Cycles, k.Kind, counts)
		}
	}
	return lengths
}

// checkAgainstLog also compares the lengths. The JVM can lose the CPU between its counter and its log, so only most
// must agree, and the report needs more than a few.
func (j jvm) checkAgainstLog(t *testing.T, r *analysis.Report) {
	t.Helper()
	lengths, agree, n := j.checkCounts(t, r), 0, len(r.Cycles)
	for _, c := range r.Cycles {
		own := lengths[c.Number-1]
		if (time.Duration(c.DurationS*1e9) - own).Abs() <= own/20+time.Millisecond {
			agree++
		}
	}
	if 2*agree <= n {
		t.Errorf("only %d of %d pauses are as long as the JVM logged", agree, n)
	}
}

var goWords = regexp.MustCompile(`(?i)GOGC|GOMEMLIMIT|\bmark(ing)?\b|assist|sweep termination|--profile|--allocators`)

func TestAJVMsPausesAreCountedAsItCountsThem(t *testing.T) {
	for _, c := range [][2]string{{"Serial", "poll"}, {"Parallel", "auto"}, {"G1", "auto"}, {"Z", "auto"}} {
		t.Run(c[0], func(t *testing.T) {
			j := smallJVM(t, "-XX:+Use"+c[0]+"GC")
			v := invoke(t, append([]string{"--board", "sim:pi4", "--events", c[1], "--"}, j.command...)...)
			v.finish(0)
			r := v.fullReport()
			j.checkAgainstLog(t, r)
			if got := r.GCSettingsInForce; got["java-gc"] != c[0] || got["java-heap"] != "40m" || len(got) != 2 {
				t.Errorf("in force: %v", got)
			}
			if concurrent := c[0] == "Z" || c[0] == "G1"; concurrent != (r.Concurrent != nil) || r.GCCost.EnergyJ <= 0 {
				t.Errorf("the work between pauses is %+v, and the cost %+v", r.Concurrent, r.GCCost)
			}
			if word := goWords.Find(v.stderr.Bytes()); word != nil {
				t.Errorf("the report says %q:\n%s", word, &v.stderr)
			}
		})
	}
}

func TestAJVMBehindAScriptIsUntouched(t *testing.T) {
	j := smallJVM(t, "-XX:+UseSerialGC")
	v := invoke(t, "-q", "--board", "sim:pi4", "--", "sh", "-c", shellquote.Join(j.command...)+"; exit 7")
	v.asOrdinaryUser()
	v.finish(7)
	if j.checkAgainstLog(t, v.fullReport()); v.stdout.Len()+v.stderr.Len() > 0 {
		t.Errorf("it printed %q and %q", &v.stdout, &v.stderr)
	}
}

func TestAStoppedLeadfootDoesNotStallAJVM(t *testing.T) {
	for _, events := range []string{"auto", "poll"} {
		// G1 wakes threads at the end of a pause. If they take the core, a pause that is seen late is longer.
		j := smallJVM(t, "-XX:+UseSerialGC")
		v := invoke(t, slices.Concat([]string{"--board", "sim:pi4", "--events", events, "--"}, j.command,
			[]string{"wait"})...)
		input, lines := v.startUntilReady()
		if err := v.Process.Signal(syscall.SIGSTOP); err != nil {
			t.Fatal(err)
		}
		awaitFor(t, "Leadfoot to stop", func() bool { return isStopped(proc.Process(v.Process.Pid)) })
		_, _ = io.WriteString(input, "go\n")
		line, err := lines.ReadString('\n')
		if _ = v.Process.Signal(syscall.SIGCONT); line != "done\n" {
			t.Fatalf("the JVM printed %q, %v", line, err)
		}
		_ = input.Close()
		v.finish(0)
		r := v.fullReport()
		if r.Events != "poll" {
			j.checkAgainstLog(t, r)
			continue
		}
		// Polling sees only the last two or three. The JVM's counters time a part of what its log does.
		logged := j.checkCounts(t, r)
		for _, c := range r.Cycles {
			if own := logged[c.Number-1]; c.DurationS <= 0 || c.DurationS > (own+time.Millisecond).Seconds() {
				t.Errorf("pause %d took %g s, but the JVM logged %v", c.Number, c.DurationS, own)
			}
		}
		if r.MissedCycles == 0 {
			t.Error("polling missed no pause while it was stopped")
		}
		for _, m := range recorded[recording.Missed](v) {
			if m.Paused < time.Duration(m.Count)*time.Microsecond {
				t.Errorf("the length of the missed pauses is not known: %+v", m)
			}
		}
	}
}

// attachTo starts a JVM that waits, and a Leadfoot that observes it.
func attachTo(t *testing.T, j jvm, before func(counters string)) (v, java *invocation, input io.WriteCloser) {
	t.Helper()
	java = invoke(t)
	java.Path, java.Args = j.command[0], append(j.command, "wait")
	if os.Geteuid() == 0 {
		java.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	input, _ = java.startUntilReady()
	pid := strconv.Itoa(java.Process.Pid)
	files, _ := filepath.Glob("/tmp/hsperfdata_*/" + pid)
	if len(files) != 1 {
		t.Fatalf("its counters are %q", files)
	}
	before(files[0])
	v = invoke(t, "--board", "sim:pi4", "--pid", pid)
	if err := v.Start(); err != nil {
		t.Fatal(err)
	}
	awaitFor(t, "the observation to begin", func() bool {
		f, err := recording.Open(filepath.Join(v.Dir, "run.lfr"))
		if err != nil {
			return false
		}
		defer f.Close() //nolint:errcheck // It was only read.
		_, begun, _ := recording.Last[recording.Program](f)
		return begun
	})
	return v, java, input
}

func TestARunningJVMOfAnotherUserIsMeasuredThoughItsCountersWereDeleted(t *testing.T) {
	j := smallJVM(t, "-XX:+UseSerialGC", "-Xms40m")
	v, java, input := attachTo(t, j, func(counters string) {
		if err := os.Remove(counters); err != nil {
			t.Fatal(err)
		}
	})
	_ = input.Close()
	java.finish(0)
	v.finish(0)
	j.checkAgainstLog(t, v.fullReport())
}

func TestAPolicyCapsAJVMsPauses(t *testing.T) {
	for _, events := range []string{"auto", "poll"} {
		j, root := smallJVM(t, "-XX:+UseSerialGC"), testboard.New(t)
		v := invoke(t, append([]string{"--root", root, "--meter", "none", "--events", events,
			"--policy", "cap:900MHz,domains=1", "--"}, j.command...)...)
		v.finish(0)
		r := v.fullReport()
		j.checkAgainstLog(t, r)
		_, lengths := testjvm.Logged(t, j.log)
		if n := r.Governor.Requests; n == 0 || n > len(lengths) || r.Governor.SlowedApplication {
			t.Errorf("%d limits for %d pauses:\n%s", n, len(lengths), &v.stderr)
		}
		if got := testboard.Get(root, "policy1/scaling_max_freq"); got != "1800000" {
			t.Errorf("the ceiling was left at %s", got)
		}
	}
}

func TestWhatAJVMCannotGiveIsRefusedBeforeItsProgramRuns(t *testing.T) {
	for _, c := range []struct{ flags, option, want string }{
		{"--allocators", "-Da", "only a Go program can be measured with --allocators"},
		{"--profile", "-Da", "with --profile"},
		{"--events gctrace", "-Da", "with --events gctrace"},
		{"--policy cap:900MHz,sweep", "-Da", "with the policy cap:900MHz,sweep"},
		{"", "-XX:-UsePerfData", "Start it without -XX:-UsePerfData"},
		{"", "-XX:+PerfDisableSharedMem", "keeps no file of counters"},
	} {
		v := invoke(t, slices.Concat(strings.Fields("--board sim:pi4 "+c.flags+" --"), smallJVM(t, c.option).command,
			[]string{"wait"})...)
		v.finish(statusOwnFailure)
		if said := strings.Join(strings.Fields(v.stderr.String()), " "); !strings.Contains(said, c.want) ||
			v.stdout.Len() > 0 {
			t.Errorf("with %s%s it printed %q, and:\n%s", c.flags, c.option, &v.stdout, &v.stderr)
		}
	}
}

func TestAJVMThatCannotBeObservedStillHasItsEnergy(t *testing.T) {
	epsilon := smallJVM(t, "-XX:+UnlockExperimentalVMOptions", "-XX:+UseEpsilonGC").command
	epsilon[len(epsilon)-2] = "1"
	script := []string{"sh", "-c", shellquote.Join(smallJVM(t, "-XX:-UsePerfData").command...) + "; exit"}
	for cause, command := range map[string][]string{"do not show its pauses": epsilon, "no file of counters": script} {
		v := invoke(t, append([]string{"--board", "sim:pi4", "--"}, command...)...)
		v.finish(0)
		r := v.fullReport()
		named := slices.ContainsFunc(r.Warnings, func(w recording.Warning) bool {
			return w.Code == "not_go" && strings.Contains(w.Message, cause)
		})
		if !named || *r.EnergyJ <= 0 || r.GCCost != nil {
			t.Errorf("it should have energy and no cost, and say %q:\n%s", cause, &v.stderr)
		}
	}
}

func TestAJVMThatCannotBeObservedLeavesAScriptsGoProgramToBeMeasured(t *testing.T) {
	churn := testtarget.Churn(t, testtarget.Options{})
	for option, flag := range map[string]string{"-XX:-UsePerfData": "-q", "-Da": "--with-gctrace"} {
		script := shellquote.Join(smallJVM(t, option).command...) + " && " + churn + " -cycles 3; exit"
		v := invoke(t, "--board", "sim:pi4", flag, "--", "sh", "-c", script)
		v.finish(0)
		r := v.fullReport()
		told := slices.ContainsFunc(r.Warnings, warning.OtherGoProcesses.Is)
		if !told || len(r.Cycles) == 0 || *r.Runtime != "go" {
			t.Errorf("with %s and %s there are %d cycles, and the warnings %v", option, flag, len(r.Cycles), r.Warnings)
		}
	}
}

func TestAGoProgramAfterAJVMKeepsItsVersion(t *testing.T) {
	churn := testtarget.Churn(t, testtarget.Options{})
	script := shellquote.Join(smallJVM(t).command...) + " && " + churn + " -cycles 3; exit"
	v := invoke(t, "--board", "sim:pi4", "--", "sh", "-c", script)
	v.finish(0)
	r := v.fullReport()
	if len(r.Processes) != 2 || r.GoVersion == nil || !strings.Contains(v.stderr.String(), *r.GoVersion+", Java") {
		t.Errorf("the version of Go is %v, and it printed:\n%s", r.GoVersion, &v.stderr)
	}
}

func TestGoSettingsInAJVMsArmAreRefusedBeforeAnyRun(t *testing.T) {
	j, v := smallJVM(t), invoke(t)
	v.Args = append([]string{"leadfoot", "ab", "--board", "sim:pi4", "--sweep", "GOGC=50,200", "--"}, j.command...)
	v.finish(statusUsage)
	if _, err := os.Stat(j.log); err == nil || !strings.Contains(v.stderr.String(), "GOGC is a setting of a Go") {
		t.Errorf("the JVM's log gives %v, and it printed:\n%s", err, &v.stderr)
	}
}

func TestArmsChooseAJVMsCollectorAndHeap(t *testing.T) {
	j := smallJVM(t, "-XX:+UseParallelGC")
	j.command[len(j.command)-2] = "20"
	for _, command := range [][]string{j.command, {"sh", "-c", shellquote.Join(j.command...)}} {
		dir := filepath.Join(t.TempDir(), "experiment")
		v := invoke(t)
		v.Args = append([]string{"leadfoot", "ab", "-o", dir, "--board", "sim:pi4", "--rounds", "3", "--warmup", "0",
			"--arm", "name=other java-gc=serial java-heap=33m", "--"}, command...)
		v.finish(0)
		text, err := exec.Command("leadfoot", "report", "--format", "json", dir).Output()
		var e struct{ Trials []struct{ Arm, File string } }
		if err != nil || json.Unmarshal(text, &e) != nil || len(e.Trials) != 6 {
			t.Fatalf("%v\n%s", err, text)
		}
		for _, trial := range e.Trials {
			var out bytes.Buffer
			execute([]string{"report", filepath.Join(dir, trial.File)}, nil, &out, &out)
			want := map[string]string{
				"baseline": "java-gc=Parallel java-heap=40m", "other": "java-gc=Serial java-heap=33m",
			}
			if !strings.Contains(out.String(), "in force: "+want[trial.Arm]+"\n") {
				t.Fatalf("the arm %s had:\n%s", trial.Arm, &out)
			}
		}
	}
}

func TestAJVMIsMeasuredOnAnotherMachine(t *testing.T) {
	j := smallJVM(t, "-XX:+UseSerialGC")
	board := startBoard(t, testssh.Options{})
	v := invokeOn(t, board, "run", append([]string{"--board", "sim:pi4", "--"}, j.command...)...)
	v.finish(0)
	j.checkAgainstLog(t, v.fullReport())
}

func TestAJVMsLogIsImported(t *testing.T) {
	j := smallJVM(t, "-XX:+UseG1GC")
	if output, err := exec.Command(j.command[0], j.command[1:]...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	v := invoke(t)
	v.Args = []string{"leadfoot", "import", "--java-log", j.log, "-o", "run.lfr"}
	v.finish(0)
	j.checkAgainstLog(t, v.fullReport())
}
