package meter

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/calibration"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/wakeup"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/powersensor"
)

// TestMain keeps the user's own calibrations out of the tests, and the runtime
// out of the way of their real-time threads.
func TestMain(m *testing.M) {
	if err := os.Setenv("LEADFOOT_CONFIG_DIR", "testdata/no-settings"); err != nil {
		panic(err)
	}
	// One that wakes while the monitor or the collector is looking at it spins until
	// that is done, and can keep it from its CPU for a second.
	const threadsPerTest, parallelTests = 2, 3
	wakeup.SlowMonitor(threadsPerTest * parallelTests)
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(256 << 20)
	m.Run()
}

// plug plays a device on a new pseudo-terminal, and returns its path. About every
// millisecond the device hears what the host wrote, and says what it has to.
func plug(tb testing.TB, play func(heard []byte, now recording.Time) []byte) (path string, unplug func()) {
	tb.Helper()
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		tb.Fatal(err)
	}
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	if err = errors.Join(err, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0), unix.IoctlSetTermios(fd, unix.TCSETS,
		&unix.Termios{Cflag: unix.CS8})); err != nil {
		tb.Fatal(err)
	}
	// A meter opens its path again after an unplugging, and by then the terminal's
	// number may be somebody else's.
	path = filepath.Join(tb.TempDir(), "tty")
	if err := os.Symlink(fmt.Sprintf("/dev/pts/%d", number), path); err != nil {
		tb.Fatal(err)
	}
	stop, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		defer wakeup.Promptly()() // A real device does not wait for our scheduler.
		var backlog []byte
		heard := make([]byte, 64)
		// The step is a little off, so that it keeps no fixed phase to a device's clock.
		for at := mono.Now(); ; at = at.Add(973 * time.Microsecond) {
			select {
			case <-stop:
				_ = unix.Close(fd)
				return
			default:
			}
			mono.SleepUntil(at)
			n, _ := unix.Read(fd, heard)
			backlog = append(backlog, play(heard[:max(n, 0)], mono.Now())...)
			n, _ = unix.Write(fd, backlog)
			backlog = backlog[:copy(backlog, backlog[max(n, 0):])]
		}
	}()
	unplug = sync.OnceFunc(func() {
		if err := os.Remove(path); err != nil {
			tb.Error(err)
		}
		close(stop)
		<-done
	})
	tb.Cleanup(unplug)
	return path, unplug
}

// A printer prints a line each millisecond of a clock that runs 100 ppm fast.
type printer struct {
	began recording.Time
	next  int64
	// value is the line's last column.
	value func(n int64) string
}

func (p *printer) end(n int64) recording.Time {
	return p.began.Add(time.Duration(float64(n) * 1e6 / 1.0001))
}

func (p *printer) play(_ []byte, now recording.Time) (text []byte) {
	if p.began == 0 {
		p.began = now
	}
	// No reader can tell a line that is printed late from one that was taken late.
	mono.SleepUntil(p.end(p.next))
	for now = max(now, p.end(p.next)); p.end(p.next) <= now; p.next++ {
		text = fmt.Appendf(text, "%d,5.0,%s\r\n", uint32(1<<32-3_000_000+1000*p.next), p.value(p.next))
	}
	return text
}

// record runs a meter until it has accounted for so much time, half of it after
// the call of halfway.
func record(tb testing.TB, spec string, span time.Duration, halfway func()) (recording.Meter, *events) {
	tb.Helper()
	if testing.Short() {
		tb.Skip("it reads a meter in real time, for seconds")
	}
	// Growing would hold the reader up, to copy tens of megabytes.
	const shortestPeriod = 50 * time.Microsecond
	got := events{samples: make(recording.Samples, 0, (span+time.Second)/shortestPeriod)}
	m, err := Open(spec, Options{})
	if err != nil {
		tb.Fatal(err)
	}
	m.Start(&got)
	// A read that was under way at the start still goes nowhere.
	for m.next.Load() != nil {
		time.Sleep(time.Millisecond)
	}
	settle := func(span time.Duration) {
		for began := mono.Now(); m.Settled().Sub(began) < span; time.Sleep(50 * time.Millisecond) {
			if mono.Now().Sub(began) > span+time.Minute {
				tb.Fatal("the meter does not settle")
			}
		}
	}
	if halfway != nil {
		span /= 2
		settle(span)
		halfway()
	}
	settle(span)
	stopped := mono.Now()
	if err := errors.Join(m.Stop(), m.Stop()); err != nil || m.Settled() < stopped {
		tb.Fatalf("stopping: %v", err)
	}
	return m.Description(), &got
}

func checkAlignment(t *testing.T, span time.Duration) {
	t.Helper()
	p := &printer{value: func(n int64) string { return fmt.Sprintf("%.4f", float64(n)/1e4) }}
	path, unplug := plug(t, p.play)
	about, got := record(t, "serial:dev="+path, span, nil)
	unplug()
	var worst time.Duration
	for i, s := range got.samples {
		n := s.Raw / 100
		if worst = max(worst, s.End.Sub(p.end(n)).Abs()); n != got.samples[0].Raw/100+int64(i) {
			t.Fatalf("sample %d is line %d", i, n)
		}
	}
	t.Logf("%d samples, at worst %v off; %v stated; %+v", len(got.samples), worst, about.TimingError, got.clock)
	if worst > 500*time.Microsecond || len(got.samples) < int(span.Milliseconds())-100 || got.warnings != nil ||
		got.clock.Error == 0 {
		t.Errorf("misaligned, or warnings: %v", got.warnings)
	}
}

// The device's clock also wraps during the run.
func TestSerialMeterIsAligned(t *testing.T) {
	t.Parallel()
	checkAlignment(t, 3*time.Second)
}

func TestSerialMeterUnplugged(t *testing.T) {
	t.Parallel()
	path, unplug := plug(t, (&printer{value: func(int64) string { return "1" }}).play)
	about, got := record(t, "serial:dev="+path, time.Second, unplug)
	last := got.samples[len(got.samples)-1]
	if !slices.Equal(got.codes(), []string{"meter_error"}) || about.Watts(last) != 5 {
		t.Errorf("%v W, %v", about.Watts(last), got.warnings)
	}
	// A reader that was held up at the start leaves a gap there too.
	gaps := slices.DeleteFunc(got.gaps, func(g recording.Gap) bool { return g.End < got.samples[0].End })
	if g := gaps[0]; g.Start != last.End || g.Reason != path+" was unplugged" {
		t.Errorf("after %+v comes %+v", last, g)
	}
}

func TestSerialMeterFallsSilent(t *testing.T) {
	t.Parallel()
	p, quiet := &printer{value: func(int64) string { return "1" }}, make(chan struct{})
	path, _ := plug(t, func(heard []byte, now recording.Time) []byte {
		select {
		case <-quiet:
			return nil
		default:
			return p.play(heard, now)
		}
	})
	if _, got := record(t, "serial:dev="+path, time.Second, func() { close(quiet) }); !slices.Equal(got.codes(),
		[]string{"meter_silent"}) || got.inGaps() < time.Second {
		t.Errorf("%v in gaps, %v", got.inGaps(), got.warnings)
	}
}

func TestStoredCalibrationIsApplied(t *testing.T) {
	t.Setenv("LEADFOOT_CONFIG_DIR", t.TempDir())
	path, _ := plug(t, (&printer{value: func(int64) string { return "2.685" }}).play)
	spec := "serial:columns=us+volts+adc,sensor=acs714,dev=" + path
	about, got := record(t, spec, 0, nil)
	if w := about.Watts(got.samples[0]); math.Abs(w-5) > 1e-9 ||
		!slices.Equal(got.codes(), []string{"meter_uncalibrated"}) || about.OffsetErrorW < 1 {
		t.Errorf("uncalibrated: %v W, %v, %+v", w, got.warnings, about)
	}
	target, err := Inspect(spec)
	if err == nil {
		err = calibration.Calibration{Scale: recording.Line{Gain: 5, Offset: -12.625},
			NoiseA: 0.02}.Save(target.CalibrationFile)
	}
	if err != nil {
		t.Fatal(err)
	}
	about, got = record(t, spec, 0, nil)
	if w := about.Watts(got.samples[0]); math.Abs(w-4) > 1e-9 || got.warnings != nil || !about.Calibrated ||
		math.Abs(about.NoiseW-0.1) > 1e-9 {
		t.Errorf("calibrated: %v W, %v, %+v", w, got.warnings, about)
	}
}

// plugPowerSensor plays a device whose two levels spell each frame's number.
func plugPowerSensor(tb testing.TB) string {
	tb.Helper()
	sim := powersensor.NewSimulator(func(n int64, _ recording.Time) ([8]uint16, bool) {
		return [8]uint16{2: uint16(520 + n%500), 3: uint16(100 + n/500%900)}, true
	})
	sim.DriftPPM = 100
	var text []byte
	path, _ := plug(tb, func(heard []byte, now recording.Time) []byte {
		sim.Received(heard, now)
		text = sim.Sent(text[:0], now)
		return text
	})
	return path
}

func checkPowerSensor(t *testing.T, span time.Duration) {
	t.Helper()
	_, got := record(t, "powersensor3:dev="+plugPowerSensor(t), span, nil)
	number := func(s recording.Sample) int64 { return (s.Aux-100)*500 + s.Raw - 520 }
	for i, s := range got.samples {
		if number(s) != (number(got.samples[0])+int64(i))%(500*900) {
			t.Fatalf("a frame before sample %d is missing: %v", i, got.gaps)
		}
	}
	t.Logf("%d samples in a row; %v in gaps; %+v", len(got.samples), got.inGaps(), got.clock)
	if len(got.samples) < int(19900*span.Seconds()) {
		t.Error("too few")
	}
}

func TestPowerSensorLosesNoSample(t *testing.T) { checkPowerSensor(t, 2*time.Second) }
