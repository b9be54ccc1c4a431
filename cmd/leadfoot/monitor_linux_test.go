package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"leadfoot/internal/linux/proc"
	"leadfoot/internal/test/testboard"
	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testjvm"
	"leadfoot/internal/test/testmonitor"
	"leadfoot/internal/test/testtarget"
)

// A runningMonitor is "leadfoot monitor" on a free port.
type runningMonitor struct {
	*invocation
	url  string
	wait func() error

	mu   sync.Mutex
	told string
}

func monitorInvocation(t *testing.T, args ...string) *invocation {
	t.Helper()
	v := invoke(t)
	v.Args = append([]string{"leadfoot", "monitor"}, args...)
	return v
}

func startMonitor(t *testing.T, args ...string) *runningMonitor {
	t.Helper()
	return startMonitorAs(t, monitorInvocation(t, args...))
}

func startMonitorAs(t *testing.T, v *invocation) *runningMonitor {
	t.Helper()
	m := &runningMonitor{invocation: v}
	m.Args, m.Stderr = append(m.Args, "--listen", ":0"), nil
	url, wait, err := testmonitor.StartMonitor(m.Cmd, func(line string) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.told += line + "\n"
	})
	noError(t, err)
	m.url, m.wait = url, sync.OnceValue(wait)
	t.Cleanup(func() {
		_, _ = m.Process.Kill(), m.wait()
		if t.Failed() {
			t.Log(m.told)
		}
	})
	return m
}

func (m *runningMonitor) awaitMessage(text string) {
	m.t.Helper()
	awaitFor(m.t, "the message "+text, func() bool {
		m.mu.Lock()
		defer m.mu.Unlock()
		return strings.Contains(m.told, text)
	})
}

func (m *runningMonitor) awaitFollowing(pid int) {
	m.t.Helper()
	m.awaitMessage(fmt.Sprintf("Following process %d,", pid))
}

func (m *runningMonitor) scrape() map[string]float64 {
	m.t.Helper()
	_, values, err := testmonitor.Scrape(m.url)
	noError(m.t, err)
	return values
}

// await returns all metrics once one has reached a value.
func (m *runningMonitor) await(name string, least float64) (values map[string]float64) {
	m.t.Helper()
	awaitFor(m.t, fmt.Sprint(name, " to reach ", least), func() bool {
		values = m.scrape()
		return values[name] >= least
	})
	return values
}

// stop requires that SIGTERM ends the monitor with status 0, and returns its last figures.
func (m *runningMonitor) stop() (cycles int, costJ, energyJ float64) {
	m.t.Helper()
	noError(m.t, m.Process.Signal(syscall.SIGTERM), m.wait())
	_, last, _ := strings.Cut(m.told, "Stopped after ")
	// Without a meter the line ends after the cycles.
	_, _ = fmt.Sscanf(last, "%d cycles, which cost %g J of the board's %g J", &cycles, &costJ, &energyJ)
	return cycles, costJ, energyJ
}

var serviceNames atomic.Int64

// monitoredProgram returns a program whose name no other process has.
func monitoredProgram(t *testing.T, suffix string) (path, name string) {
	t.Helper()
	skipIfShort(t)
	t.Parallel()
	name = fmt.Sprint("service", os.Getpid(), "-", serviceNames.Add(1), suffix)
	path = filepath.Join(testtarget.PublicDir(t), name)
	noError(t, os.Link(testtarget.Build(t, "../../"+testmonitor.ServiceDir, testtarget.Options{}), path))
	return path, name
}

func startMonitored(t *testing.T, program string, args ...string) *testmonitor.Service {
	t.Helper()
	s, err := testmonitor.StartService(program, args...)
	noError(t, err)
	t.Cleanup(func() { _ = s.Stop() }) // The test may have stopped it.
	return s
}

func TestMonitorCountsEveryCycleAcrossRestartsAndPieces(t *testing.T) {
	program, name := monitoredProgram(t, "")
	m := startMonitor(t, "--match", name, "--board", "sim:pi4", "--keep", "kept")
	m.awaitMessage("Waiting for a Go program or a JVM named")
	m.await("energy_joules_total", 1) // The board counts without the service.

	first := startMonitored(t, program)
	noError(t, first.Collect(7)) // These may be over before the monitor looks.
	m.awaitFollowing(first.Process.Pid)
	// The second starts before the first ends, and so pieces end while both collect.
	second := startMonitored(t, program)
	for m.scrape()["processes"] < 2 {
		noError(t, first.Collect(10), second.Collect(3))
	}
	m.await("gc_cycles_total", float64(first.Cycles+second.Cycles))
	noError(t, first.Stop(), second.Collect(150))
	want := int(first.Cycles + second.Cycles)
	live := m.await("gc_cycles_total", float64(want))
	if timed := float64(want) - live["gc_missed_cycles_total"]; live["gc_pause_seconds_count"] != 2*timed {
		t.Errorf("%g pauses in %g cycles", live["gc_pause_seconds_count"], timed)
	}

	cycles, costJ, energyJ := m.stop()
	var report struct {
		runJSON
		Cost struct {
			EnergyJ float64 `json:"energy_j"`
		} `json:"gc_cost"`
	}
	text := outputOf(t, "report", filepath.Join(m.Dir, "kept"), "--format", "json")
	noError(t, json.Unmarshal([]byte(text), &report))
	if cycles != want || report.counted() != want {
		t.Errorf("the monitor counted %d cycles and the report %d, of %d", cycles, report.counted(), want)
	}
	if !isNear(costJ, report.Cost.EnergyJ, 0.02) || !isNear(energyJ, *report.EnergyJ, 0.001) {
		t.Errorf("GC cost %g of %g J, but in the report %g of %g J",
			costJ, energyJ, report.Cost.EnergyJ, *report.EnergyJ)
	}
}

func isNear(got, want, part float64) bool { return want > 0 && math.Abs(got-want) <= part*want }

func TestMonitorFollowsOnlyTheRestartOfItsPID(t *testing.T) {
	program, _ := monitoredProgram(t, "")
	sibling, first := startMonitored(t, program), startMonitored(t, program)
	m := startMonitor(t, "--pid", strconv.Itoa(first.Process.Pid), "--meter", "none")
	m.await("processes", 1)
	noError(t, first.Collect(5), sibling.Collect(1))
	m.await("gc_cycles_total", 5)
	noError(t, first.Stop())
	m.awaitMessage("to start again")
	other, second := startMonitored(t, program, "-every", "1ms"), startMonitored(t, program)
	noError(t, other.Collect(100), second.Collect(20))
	if _, has := m.await("gc_cycles_total", 25)["energy_joules_total"]; has {
		t.Error("there are joules without a meter")
	}
	if cycles, _, _ := m.stop(); cycles != 25 {
		t.Errorf("%d cycles, want 25", cycles)
	}
}

func TestMonitorWaitsForItsMeterAndOpensItAgain(t *testing.T) {
	program, name := monitoredProgram(t, "")
	path := filepath.Join(t.TempDir(), "meter")
	m := startMonitor(t, "--match", name, "--meter", testmonitor.MeterSpec(path), "--keep", "kept")
	m.awaitMessage("The meter is away")
	service := startMonitored(t, program)
	unplug, err := testmonitor.Plug(path, func() float64 { return 2.5 })
	noError(t, err)
	m.await("energy_joules_total", 2)
	noError(t, unplug())
	awaitFor(t, "the meter to be missed", func() bool { return m.scrape()["meter_up"] == 0 })
	noError(t, service.Collect(1))
	before := m.await("gc_cycles_total", 1)
	noError(t, service.Collect(20))
	after := m.await("gc_cycles_total", 21)
	for _, name := range []string{"energy_joules_total", "gc_cost_joules_total"} {
		if after[name] != before[name] {
			t.Errorf("without a meter, %s went from %g to %g", name, before[name], after[name])
		}
	}
	unplug, err = testmonitor.Plug(path, func() float64 { return 2.5 })
	noError(t, err)
	m.await("energy_joules_total", after["energy_joules_total"]+2)
	m.stop()
	noError(t, unplug())
}

func TestMonitorKeepsAPolicyOnAndPutsTheBoardBack(t *testing.T) {
	for _, end := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(end.String(), func(t *testing.T) {
			program, name := monitoredProgram(t, "")
			root := testboard.New(t)
			own := testboard.Settings(root)
			m := startMonitor(t, "--match", name, "--root", root, "--meter", "none", "--policy", "cap:900MHz")
			awaitCap := func(service *testmonitor.Service) {
				var capped atomic.Bool
				var collecting sync.WaitGroup
				defer collecting.Wait()
				defer capped.Store(true)
				collecting.Go(func() {
					for !capped.Load() && service.Collect(5) == nil {
						continue
					}
				})
				testboard.Await(t, "the cap", func() bool {
					return testboard.Get(root, "policy1/scaling_max_freq") == "900000"
				})
			}
			first := startMonitored(t, program, "-every", "1ms")
			awaitCap(first)
			noError(t, first.Stop())
			m.awaitMessage("has ended")
			second := startMonitored(t, program, "-every", "1ms")
			awaitCap(second)
			noError(t, syscall.Kill(testboard.ChildOf(m.Process.Pid, "lf-governor"), syscall.SIGKILL))
			m.awaitMessage("the policy starts again")
			awaitCap(second)

			noError(t, m.Process.Signal(end))
			if err := m.wait(); end == syscall.SIGTERM {
				noError(t, err)
			}
			testboard.Await(t, "the board's own settings", func() bool {
				return maps.Equal(testboard.Settings(root), own) && !testboard.Journalled(root)
			})
		})
	}
}

func TestMonitorKeepsAConstantCapWithoutTheService(t *testing.T) {
	_, name := monitoredProgram(t, "")
	root := testboard.New(t)
	own := testboard.Settings(root)
	m := startMonitor(t, "--match", name, "--root", root, "--meter", "none", "--policy", "always:900MHz")
	testboard.Await(t, "the clock", func() bool { return testboard.Get(root, "policy1/scaling_max_freq") == "900000" })
	if m.stop(); !maps.Equal(testboard.Settings(root), own) {
		t.Errorf("the board was left as %v", testboard.Settings(root))
	}
}

func TestMonitorCountsAJVMsPauses(t *testing.T) {
	t.Parallel()
	j, java := smallJVM(t, "-XX:+UseSerialGC", "-Xms40m"), invoke(t)
	name := fmt.Sprint("jvm", os.Getpid())
	m := startMonitor(t, "--match", name, "--board", "sim:pi4")
	m.awaitMessage("Waiting for")
	java.Path, java.Args = j.command[0], append(append([]string{name}, j.command[1:]...), "wait")
	input, _ := java.startUntilReady()
	m.await("processes", 1)
	noError(t, input.Close())
	java.finish(0)
	m.awaitMessage("has ended")
	_, logged := testjvm.Logged(t, j.log)
	if cycles, costJ, _ := m.stop(); cycles != len(logged) || costJ <= 0 {
		t.Errorf("%d cycles that cost %g J, and the JVM logged %d", cycles, costJ, len(logged))
	}
}

func TestMonitorGoesOnWithAFullDisk(t *testing.T) {
	testenv.NeedRoot(t, "a mount namespace")
	program, name := monitoredProgram(t, "")
	v := monitorInvocation(t, "--match", name, "--board", "sim:pi4", "--keep", "small")
	script := `mkdir small && mount -t tmpfs -o size=1m small small && head -c 1m /dev/zero >small/other && exec "$@"`
	wrapper := exec.Command("unshare", append([]string{"--mount", "sh", "-c", script, "sh"}, v.Args...)...)
	v.Path, v.Args = wrapper.Path, wrapper.Args
	m := startMonitorAs(t, v)
	m.awaitMessage("The disk is full")
	if values := m.await("energy_joules_total", m.scrape()["energy_joules_total"]+1); values["keep_up"] != 0 {
		t.Error("keep_up is not 0")
	}
	noError(t, os.Remove(fmt.Sprintf("/proc/%d/cwd/small/other", m.Process.Pid)))
	startMonitored(t, program) // That starts a new piece.
	m.awaitMessage("being kept again")
	m.stop()
}

func TestMonitorRefusesWhatCannotWork(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	noError(t, err)
	defer taken.Close() //nolint:errcheck // Nothing was sent.
	shell := exec.Command("sleep", "600")
	noError(t, shell.Start())
	defer func() { _ = errors.Join(shell.Process.Kill(), shell.Wait()) }()
	awaitFor(t, "sleep", func() bool { return proc.Process(shell.Process.Pid).Command() != nil })
	for args, want := range map[string]string{
		"":                                            "either --pid or --match",
		"--pid 1 --match a":                           "either --pid or --match",
		"--match bin/a":                               `without its folder, such as "a"`,
		"--match a --keep-size 5":                     "write it as 256MB",
		"--match a --keep-size NaNMB":                 "write it as 256MB",
		"--match a --listen 9876":                     "HOST:PORT",
		"--match a --policy slow":                     "slow",
		"--match a --meter scales":                    "no kind of meter",
		"--match a --events gctrace":                  "running process",
		"--match a --listen :0 --keep /dev/null":      "choose another folder",
		"--match a --listen " + taken.Addr().String(): "already in use",
		"--pid " + strconv.Itoa(shell.Process.Pid):    "not a Go program or a JVM",
	} {
		v := monitorInvocation(t, strings.Fields(args)...)
		stop := time.AfterFunc(time.Minute, func() { _ = v.Process.Kill() })
		if err := v.Run(); !stop.Stop() || err == nil || !bytes.Contains(v.stderr.Bytes(), []byte(want)) {
			t.Errorf("monitor %s: %v, and not %q in:\n%s", args, err, want, &v.stderr)
		}
	}
}
