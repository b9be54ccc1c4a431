package lines

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

const start = recording.Time(100 * time.Second)

// A bench is a microcontroller that prints line n at the end of period n.
type bench struct {
	clock  device.VirtualClock
	port   device.VirtualPort
	period time.Duration
	ppm    float64
	print  func(n int64) string
	next   int64
	rng    *rand.Rand
	delay  time.Duration
}

func newBench(period time.Duration, ppm float64) *bench {
	b := &bench{clock: device.VirtualClock{At: start}, period: period, ppm: ppm, rng: rand.New(rand.NewPCG(2, 3))}
	b.print = func(n int64) string { return b.line(n, b.micros(n)) }
	b.port = device.VirtualPort{Clock: &b.clock, Sent: func(text []byte, now recording.Time) []byte {
		for ; b.end(b.next).Add(b.delay) <= now; b.next++ {
			text = append(text, b.print(b.next)...)
			if b.delay = time.Duration(b.rng.ExpFloat64() * 2e5); b.rng.IntN(500) == 0 {
				b.delay = 30 * time.Millisecond
			}
		}
		return text
	}}
	return b
}

func (b *bench) micros(n int64) int64 { return 7_000_000 + n*b.period.Microseconds() }
func (b *bench) end(n int64) recording.Time {
	return start.Add(time.Duration(float64(n+1) * float64(b.period) / (1 + b.ppm/1e6)))
}

// line gives each reading its own number, in tenths of a milliampere.
func (b *bench) line(n, micros int64) string {
	return fmt.Sprintf("%d,5.100,%.4f\r\n", micros, float64(n)/1e4)
}

func (b *bench) open(columns string) (device.Device, error) {
	f, err := ParseFormat(columns)
	if err != nil {
		return nil, err
	}
	return New(func() (device.Port, error) { return &b.port, b.port.Err }, &b.clock, f)
}

// run reads for a time, and checks that every sample is where its line was taken.
func (b *bench) run(t *testing.T, d device.Device, span time.Duration) (got device.Capture, missing int64) {
	t.Helper()
	if err := device.Run(d, &b.clock, b.clock.At.Add(span), &got); err != nil {
		t.Fatal(err)
	}
	if len(got.Samples) == 0 {
		t.Fatal("no samples")
	}
	for i, s := range got.Samples {
		if off := s.End.Sub(b.end(s.Raw / 100)); off.Abs() > 500*time.Microsecond || s.Aux != 5_100_000 {
			t.Fatalf("%+v is %v off", s, off)
		}
		if i > 0 && s.End.Add(-s.Window) < got.Samples[i-1].End {
			t.Fatalf("%+v overlaps %+v", s, got.Samples[i-1])
		}
	}
	return got, (got.Samples[len(got.Samples)-1].Raw-got.Samples[0].Raw)/100 + 1 - int64(len(got.Samples))
}

func (b *bench) mustOpen(t *testing.T, columns string) device.Device {
	t.Helper()
	d, err := b.open(columns)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func warned(c device.Capture, code string) bool {
	return slices.ContainsFunc(c.Warnings, func(w recording.Warning) bool { return w.Code == code })
}

func TestOffsetAndDriftAreFollowed(t *testing.T) {
	for _, period := range []time.Duration{200 * time.Microsecond, time.Millisecond, 10 * time.Millisecond,
		50 * time.Millisecond} {
		for _, ppm := range []float64{0, 100, -5000, 20000} {
			b := newBench(period, ppm)
			d := b.mustOpen(t, DefaultColumns)
			got, missing := b.run(t, d, 20*time.Second)
			clock := d.(device.Clocked).Clock()
			if missing != 0 || got.Losses != nil || math.Abs(clock.DriftPPM-ppm) > 15 ||
				clock.Error > 300*time.Microsecond || d.Describe().Period != period {
				t.Errorf("%v, %v ppm: %d missing, %v, %+v", period, ppm, missing, got.Losses, clock)
			}
			want := time.Duration(b.end(b.next-1)) - time.Duration(b.micros(b.next-1))*time.Microsecond
			if (clock.Offset - want).Abs() > time.Millisecond {
				t.Errorf("%v, %v ppm: offset %v, want %v", period, ppm, clock.Offset, want)
			}
		}
	}
}

func TestWrapLosesNothing(t *testing.T) {
	for _, bits := range []int{32, 30, 16} {
		b := newBench(time.Millisecond, 100)
		b.print = func(n int64) string { return b.line(n, (b.micros(n)-10_000_000)&(1<<bits-1)) }
		if got, missing := b.run(t, b.mustOpen(t, DefaultColumns), 5*time.Second); missing != 0 || got.Warnings != nil {
			t.Errorf("%d bits: %d missing, %v", bits, missing, got.Warnings)
		}
	}
}

func TestLinesFromBeforeAResetAreLeftOut(t *testing.T) {
	const boot = 1600 * time.Millisecond
	for _, period := range []time.Duration{2 * time.Millisecond, 50 * time.Millisecond, time.Second} {
		for _, columns := range []string{DefaultColumns, "skip+volts+amps"} {
			for _, old := range []int{0, 1, 5} {
				b := newBench(period, 0)
				b.clock.At = start.Add(-boot)
				sent, leftOver := b.port.Sent, "\n"+strings.Repeat(b.line(0, 900_000_000), old)
				b.port.Sent = func(text []byte, now recording.Time) []byte {
					text, leftOver = append(text, leftOver...), ""
					return sent(text, now)
				}
				d, err := b.open(columns)
				if err != nil {
					t.Fatalf("%v, %s, %d old lines: %v", period, columns, old, err)
				}
				want := period
				if columns != DefaultColumns {
					want = max(period, batch)
				}
				if got := d.Describe().Period; (got - want).Abs() > want/10 {
					t.Errorf("%v, %s, %d old lines: the period is %v, want %v", period, columns, old, got, want)
				}
			}
		}
	}
}

func TestRestartAndJumpAreGaps(t *testing.T) {
	for name, shift := range map[string]int64{"restart": -10_000_000, "jump": 3_600_000_000} {
		b := newBench(time.Millisecond, 100)
		b.print = func(n int64) string { return b.line(n, b.micros(n)+shift*min(n/3000, 1)) }
		got, missing := b.run(t, b.mustOpen(t, DefaultColumns), 5*time.Second)
		if missing == 0 || missing > 1100 || !warned(got, "meter_restarted") || got.Losses == nil {
			t.Errorf("%s: %d missing, %v", name, missing, got.Warnings)
		}
	}
}

func TestNoiseCostsOnlyItsOwnLines(t *testing.T) {
	for name, spoil := range map[string]func(line string) string{
		"garbage":           func(l string) string { return "\xff\x00" + l },
		"lost line":         func(string) string { return "" },
		"lost point":        func(l string) string { return strings.Replace(l, ",0.", ",0", 1) },
		"lost decimal":      func(l string) string { return l[:len(l)-6] + l[len(l)-5:] },
		"lost stamp digit":  func(l string) string { return l[1:] },
		"extra stamp digit": func(l string) string { return "9" + l },
		"wrong volts":       func(l string) string { return strings.Replace(l, ",5.", ",1.", 1) },
		"lost newline":      func(l string) string { return l[:len(l)-2] },
		"flood":             func(string) string { return strings.Repeat("x", 9000) + "\n" },
		"not a number":      func(l string) string { return l[:len(l)-8] + "nan\n" },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(time.Millisecond, 100)
			b.print = func(n int64) string {
				if n == 2345 {
					return spoil(b.line(n, b.micros(n)))
				}
				return b.line(n, b.micros(n))
			}
			got, missing := b.run(t, b.mustOpen(t, DefaultColumns), 3*time.Second)
			if missing < 1 || missing > 2 || got.Losses == nil || warned(got, "meter_noise") != (name != "lost line") {
				t.Errorf("%d missing, %v, %v", missing, got.Losses, got.Warnings)
			}
		})
	}
}

func TestChecksumCatchesAChangedDigit(t *testing.T) {
	f, _ := ParseFormat(DefaultColumns)
	p := parser{Format: f}
	for _, c := range []struct {
		line string
		ok   bool
	}{{"1,5,2", true}, {"1,5,2*36", true}, {"1,5,3*36", false}, {"1,5,2", false}} {
		if _, ok := p.parse([]byte(c.line)); ok != c.ok {
			t.Errorf("%q: %v, want %v", c.line, ok, c.ok)
		}
	}
}

func TestUnpluggedAndBack(t *testing.T) {
	b := newBench(time.Millisecond, 100)
	d := b.mustOpen(t, DefaultColumns)
	b.port.Err = errors.New("unplugged")
	for range 3 {
		if err := d.Poll(&device.Capture{}); !errors.Is(err, b.port.Err) {
			t.Fatal(err)
		}
	}
	b.port.Err, b.next = nil, b.next+1000
	b.clock.At = b.clock.At.Add(time.Second)
	b.run(t, d, 3*time.Second)
}

func TestOtherColumns(t *testing.T) {
	for columns, format := range map[string]string{
		"ms+skip+ma+mv":   "%d\tch1\t800\t5100\n",
		"ms+watts":        "# comment\n\n%d; 4.08\r",
		"skip+volts+amps": "%d 5.1 0.8\n",
	} {
		b := newBench(10*time.Millisecond, 0)
		b.print = func(n int64) string { return fmt.Sprintf(format, b.micros(n)/1000) }
		d := b.mustOpen(t, columns)
		var got device.Capture
		if err := device.Run(d, &b.clock, b.clock.At.Add(time.Second), &got); err != nil || len(got.Samples) < 45 ||
			got.Warnings != nil {
			t.Fatalf("%s: %d samples, %v, %v", columns, len(got.Samples), err, got.Warnings)
		}
		if about := d.Describe(); math.Abs(about.Watts(got.Samples[3])-4.08) > 1e-9 {
			t.Errorf("%s: %v W, want 4.08", columns, about.Watts(got.Samples[3]))
		}
	}
}

func TestOpenNamesWhatIsWrong(t *testing.T) {
	for want, text := range map[string]func(int64) string{
		"printed 0 readings":     func(int64) string { return "" },
		`one reads "I=0.8"`:      func(int64) string { return "I=0.8\n" },
		"name the column's unit": func(n int64) string { return fmt.Sprintf("%d,5,1\n", n) },
	} {
		b := newBench(time.Millisecond, 0)
		b.print = text
		if _, err := b.open(DefaultColumns); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestParseDoesNotAllocate(t *testing.T) {
	f, _ := ParseFormat(DefaultColumns)
	p, line := parser{Format: f}, []byte("123456789,5.104,0.8123")
	if n := testing.AllocsPerRun(100, func() { p.parse(line) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// FuzzStream splices bytes into a sound stream. Whatever they are, samples stay
// in order and in range, and the stream is read again afterwards.
func FuzzStream(f *testing.F) {
	for _, seed := range []string{"", "1,5.100,1.0000\n2,5.100,1.0000\n", "4e15,5.100,0.1000\n", "-1e15,5,1*00\r",
		"\x00\xff,,\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, noise []byte) {
		b := newBench(20*time.Millisecond, 0)
		d := b.mustOpen(t, DefaultColumns)
		at := b.next + 2
		b.print = func(n int64) string {
			if n == at {
				return string(noise) + "\n"
			}
			return b.line(n, b.micros(n))
		}
		var got device.Capture
		if err := device.Run(d, &b.clock, b.clock.At.Add(5*time.Second), &got); err != nil {
			t.Fatal(err)
		}
		for _, s := range got.Samples {
			if s.Window <= 0 || s.End < start || s.End > b.clock.At.Add(time.Second) ||
				max(s.Raw, -s.Raw) > 100*RawPerUnit {
				t.Fatalf("%+v", s)
			}
		}
		if len(got.Samples) == 0 || b.clock.At.Sub(got.Samples[len(got.Samples)-1].End) > 200*time.Millisecond {
			t.Fatal("the stream was not read again")
		}
	})
}

func TestSignedWrapLosesNothing(t *testing.T) {
	b := newBench(time.Millisecond, 100)
	b.print = func(n int64) string { return b.line(n, int64(int32(b.micros(n)+1<<31-10_000_000))) }
	if got, missing := b.run(t, b.mustOpen(t, DefaultColumns), 5*time.Second); missing != 0 || got.Warnings != nil {
		t.Errorf("%d missing, %v", missing, got.Warnings)
	}
}

// wantUnbroken reads 4 W for five seconds, and wants all of that time covered.
func (b *bench) wantUnbroken(t *testing.T, columns string) {
	t.Helper()
	d := b.mustOpen(t, columns)
	var got device.Capture
	err := device.Run(d, &b.clock, b.clock.At.Add(5*time.Second), &got)
	var joules float64
	about := d.Describe()
	for _, s := range got.Samples {
		joules += about.Watts(s) * s.Window.Seconds()
	}
	if err != nil || got.Losses != nil || got.Warnings != nil || math.Abs(joules-20) > 0.2 {
		t.Errorf("every %v: %v J of 20, %d losses, %d warnings, %v",
			b.period, joules, len(got.Losses), len(got.Warnings), err)
	}
}

func TestRoundedStampsMakeNoGaps(t *testing.T) {
	for _, micros := range []time.Duration{400, 900, 1000, 1004, 1250, 1600, 2500} {
		b := newBench(micros*time.Microsecond, 100)
		b.print = func(n int64) string { return fmt.Sprintf("%d,5.000,0.8000\n", b.micros(n)/1000) }
		b.wantUnbroken(t, "ms+volts+amps")
	}
}

func TestUnevenDeviceMakesNoGaps(t *testing.T) {
	b := newBench(2*time.Millisecond, 100)
	skipped := false
	b.print = func(n int64) string {
		if skipped = !skipped && b.rng.IntN(4) == 0; skipped {
			return ""
		}
		return fmt.Sprintf("%d,5.000,0.8000\n", b.micros(n))
	}
	b.wantUnbroken(t, DefaultColumns)
}

// A countedOutput counts samples without keeping them.
type countedOutput struct {
	device.Capture
	samples int
}

func (c *countedOutput) Mean(recording.Time, time.Duration, device.Mean) { c.samples++ }

func TestAThousandLinesASecondNeedFewWakeUps(t *testing.T) {
	for columns, most := range map[string]int{DefaultColumns: 40, "skip+volts+amps": 51} {
		b := newBench(time.Millisecond, 100)
		d := b.mustOpen(t, columns)
		var got countedOutput
		polls := 0
		for end := b.clock.At.Add(10 * time.Second); b.clock.At < end; polls++ {
			b.clock.SleepUntil(d.Due())
			if err := d.Poll(&got); err != nil {
				t.Fatal(err)
			}
		}
		want := int(10 * time.Second / d.Describe().Period)
		if polls > 10*most || got.samples < want*98/100 || got.Losses != nil {
			t.Errorf("%s: %d polls for %d samples of %d; %v", columns, polls, got.samples, want, got.Losses)
		}
	}
}
