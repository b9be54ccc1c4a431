package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/analysis"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testssh"
	"leadfoot/internal/test/testtarget"
	"leadfoot/recording"
)

const boardAhead = 12345 * time.Second

// A knownBoard draws 2 W, and 5 W between each two edges that the program writes to a file.
type knownBoard struct{ edges string }

// joules returns the energy between two of the board's times.
func (b knownBoard) joules(from, to recording.Time) float64 {
	data, _ := os.ReadFile(b.edges) // The test has made it.
	var edges []recording.Time
	for ; len(data) >= 8; data = data[8:] {
		edges = append(edges, recording.Time(binary.LittleEndian.Uint64(data)))
	}
	total := 2 * to.Sub(from).Seconds()
	for pair := range slices.Chunk(edges, 2) {
		total += 3 * max(0, min(to, append(pair, to)[1]).Sub(max(from, pair[0])).Seconds())
	}
	return total
}

// startMeter plays a serial meter on that board, with a line for each millisecond. It returns the board and the spec.
func startMeter(t *testing.T) (knownBoard, string) {
	t.Helper()
	b := knownBoard{filepath.Join(t.TempDir(), "edges")}
	line, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	number, err := unix.IoctlGetInt(line, unix.TIOCGPTN)
	err = errors.Join(err, unix.IoctlSetPointerInt(line, unix.TIOCSPTLCK, 0), os.WriteFile(b.edges, nil, 0o644),
		unix.IoctlSetTermios(line, unix.TCSETS, &unix.Termios{Cflag: unix.CS8}))
	if err != nil {
		t.Fatal(err)
	}
	var playing sync.WaitGroup
	playing.Go(func() {
		runtime.LockOSThread() // The thread ends with the goroutine.
		// A real meter does not wait for this machine's scheduler.
		_ = unix.SchedSetAttr(0, &unix.SchedAttr{Policy: unix.SCHED_FIFO, Priority: 2}, 0)
		began := mono.Now()
		for end := began; t.Context().Err() == nil; end = end.Add(time.Millisecond) {
			mono.SleepUntil(end)
			watts := 1000 * b.joules(end.Add(boardAhead-time.Millisecond), end.Add(boardAhead))
			_, _ = unix.Write(line, fmt.Appendf(nil, "%d,%.4f\n", end.Sub(began).Microseconds(), watts))
		}
	})
	t.Cleanup(func() {
		playing.Wait()
		_ = unix.Close(line)
	})
	return b, fmt.Sprintf("serial:dev=/dev/pts/%d,columns=us+watts", number)
}

func startFarBoard(t *testing.T, o testssh.Options) *testssh.Server {
	t.Helper()
	testenv.NeedRoot(t, "a time namespace")
	o.Under = []string{"unshare", "--time", "--monotonic", "12345"}
	return startBoard(t, o)
}

// A knownCycle is a cycle of over 10 ms, with its true energy.
type knownCycle struct {
	analysis.Cycle
	trueJ float64
}

// measureKnownCycles reads a known board with a local meter, and checks the clock that the recording states.
func measureKnownCycles(t *testing.T, link testssh.Options) (known []knownCycle) {
	t.Helper()
	board, program := startFarBoard(t, link), testtarget.Build(t, "testdata/collector", testtarget.Options{})
	truth, spec := startMeter(t)
	v := invokeOn(t, board, "run", "--local-meter", spec, "--idle=100ms", "--", program, truth.edges)
	v.finish(0)
	f, err := recording.Open(filepath.Join(v.Dir, "run.lfr"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close() //nolint:errcheck // It is only read.
	cycles, cyclesErr := recording.All[recording.Cycle](f)
	idle, idleErr := recording.All[recording.Idle](f)
	r, err := analysis.Analyze(f)
	if err = errors.Join(err, cyclesErr, idleErr); err != nil || len(r.Cycles) != len(cycles) || len(idle) != 2 {
		t.Fatalf("%v, with %d idle stretches\n%s", err, len(idle), &v.stderr)
	}
	clock, bound := r.MeterClock, f.Header.Meter.TimingError.Seconds()
	if r.Source != recording.Measured || math.Abs(clock.OffsetS-boardAhead.Seconds()) > clock.ErrorS ||
		bound <= clock.ErrorS {
		t.Errorf("a %s run has the clock %+v, and its samples are placed within %g s", r.Source, clock, bound)
	}
	t.Logf("the clock is off by %.0f µs, and its bound is %.0f µs",
		1e6*(clock.OffsetS-boardAhead.Seconds()), 1e6*clock.ErrorS)
	for i, c := range r.Cycles {
		if c.DurationS > 0.010 && c.EnergyJ != nil {
			known = append(known, knownCycle{c, truth.joules(cycles[i].Start(), cycles[i].End)})
		}
	}
	if len(known) < 3 {
		t.Fatalf("%d cycles over 10 ms were read\n%s", len(known), &v.stderr)
	}
	return known
}

func TestLocalMeterReadsTheBoardsCycles(t *testing.T) {
	t.Parallel()
	var errs []float64
	for _, c := range measureKnownCycles(t, testssh.Options{}) {
		errs = append(errs, math.Abs(*c.EnergyJ/c.trueJ-1))
	}
	slices.Sort(errs)
	median, worst := errs[len(errs)/2], errs[len(errs)-1]
	t.Logf("%d cycles are off by %.2f%% at the median, and %.2f%% at worst", len(errs), 100*median, 100*worst)
	if median > 0.01 || worst > 0.03 {
		t.Error("that is more than 1% and 3%")
	}
}

// A link that is slow in one direction only puts the clock out by half of that, and nothing can show it.
func TestLocalMeterIntervalsAllowForTheClock(t *testing.T) {
	t.Parallel()
	known := measureKnownCycles(t, testssh.Options{
		DelayOut:  func() time.Duration { return 0 },
		DelayBack: func() time.Duration { return 2 * time.Millisecond },
	})
	covered := 0
	for _, c := range known {
		if c.EnergyCIJ[0] <= c.trueJ && c.trueJ <= c.EnergyCIJ[1] {
			covered++
		}
	}
	if t.Logf("%d of %d intervals hold the truth", covered, len(known)); covered < len(known)*9/10 {
		t.Error("that is too few")
	}
}

func TestLocalMeterServesAWholeExperiment(t *testing.T) {
	t.Parallel()
	board := startFarBoard(t, testssh.Options{})
	_, spec := startMeter(t)
	v := invokeOn(t, board, "ab", "-o", "out", "--local-meter", spec, "--idle=0", "--rounds=3", "--warmup=0",
		"--arm=GOGC=400", "--", "sleep", "0.1")
	v.writeFile("leadfoot.toml", "meter = 'ina226:shunt=0.01'\n") // The command line overrides it.
	v.finish(0)
	e, err := analysis.AnalyzeExperiment(filepath.Join(v.Dir, "out"))
	if err != nil {
		t.Fatal(err)
	}
	for _, arm := range e.Arms {
		if e.Source != recording.Measured || arm.Runs == 0 || math.Abs(*arm.EnergyJ / *arm.TimeS - 2) > 0.01 {
			t.Errorf("%s does not read 2 W:\n%s", arm.Name, &v.stdout)
		}
	}

	// The meter does not follow the doctor's pulses.
	v = invokeOn(t, board, "doctor", "--local-meter", spec)
	v.finish(1)
	said := strings.Join(strings.Fields(v.stdout.String()), " ")
	for _, want := range []string{"is matched to the board's within", "at rest 2.00 W", "did not follow pulses"} {
		if !strings.Contains(said, want) {
			t.Errorf("no %q in:\n%s", want, &v.stdout)
		}
	}
}
