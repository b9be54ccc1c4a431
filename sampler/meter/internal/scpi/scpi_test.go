package scpi

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

// A bench is a simulated supply that takes a time over each answer.
type bench struct {
	Simulator
	clock device.VirtualClock
	delay time.Duration
	// change may replace an answer.
	change  func(string) string
	answers string
	readyAt recording.Time
}

func newBench(delay time.Duration) *bench {
	return &bench{
		Simulator: Simulator{Volts: [3]float64{5.1, 12}, Amps: [3]float64{0.8, 0.25}},
		clock:     device.VirtualClock{At: 1e9}, delay: delay, change: func(answer string) string { return answer },
	}
}

// dial keeps the answers that are under way, as a serial line does.
func (b *bench) dial() (device.Port, error) {
	return &device.VirtualPort{Clock: &b.clock,
		Received: func(line []byte, now recording.Time) {
			b.answers, b.readyAt = b.answers+b.change(b.Answer(string(line))), now.Add(b.delay)
		},
		Sent: func(text []byte, now recording.Time) []byte {
			if now >= b.readyAt {
				text, b.answers = append(text, b.answers...), ""
			}
			return text
		}}, nil
}

func (b *bench) wantWatts(t *testing.T, d device.Device, watts float64) {
	t.Helper()
	var got device.Capture
	about := d.Describe()
	err := device.Run(d, &b.clock, b.clock.At.Add(20*about.Period), &got)
	if err != nil || len(got.Samples) < 18 || len(got.Samples) > 21 {
		t.Fatalf("%d samples, %v", len(got.Samples), err)
	}
	for _, s := range got.Samples {
		if math.Abs(about.Watts(s)-watts) > 1e-9 {
			t.Fatalf("%+v is %v W, want %v", s, about.Watts(s), watts)
		}
	}
}

func TestItOnlyAsks(t *testing.T) {
	for channel, watts := range map[string]float64{"": 4.08, "CH2": 3} {
		for delay, period := range map[time.Duration]time.Duration{5e6: 100e6, 200e6: 500e6} {
			b := newBench(delay)
			d, err := New(b.dial, &b.clock, Opts{Channel: channel, Period: 100 * time.Millisecond})
			if err != nil {
				t.Fatal(err)
			}
			b.wantWatts(t, d, watts)
			about := d.Describe()
			if about.Name != "RIGOL TECHNOLOGIES DP832 supply" || !about.TotalsOnly || about.Period != period {
				t.Errorf("%+v", about)
			}
			if err := d.Close(); err != nil || b.Commands() != nil {
				t.Errorf("it was sent %q: %v", b.Commands(), err)
			}
		}
	}
}

func TestALateAnswerIsNotTakenForTheNext(t *testing.T) {
	b := newBench(time.Millisecond)
	d, err := New(b.dial, &b.clock, Opts{Period: 100 * time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	b.delay = 2 * answerTime
	if err := device.Run(d, &b.clock, b.clock.At.Add(time.Minute), &device.Capture{}); err == nil {
		t.Fatal("the silence was not noticed")
	}
	b.delay = time.Millisecond
	b.wantWatts(t, d, 4.08)
}

func TestWrongAnswers(t *testing.T) {
	for want, change := range map[string]*strings.Replacer{
		"does not answer *IDN?":      strings.NewReplacer("\n", ""),
		`not answer "MEAS:CURR?"`:    strings.NewReplacer("0.8000\n", ""),
		`"9.9E37", which is not a`:   strings.NewReplacer("0.8000", "9.9E37"),
		`"NaN", which is not a read`: strings.NewReplacer("5.1000", "NaN"),
	} {
		b := newBench(time.Millisecond)
		b.change = change.Replace
		if _, err := New(b.dial, &b.clock, Opts{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// A messageFile is a usbtmc file, whose instrument sends no newline.
type messageFile struct {
	Simulator
	answer string
}

func (f *messageFile) Close() error { return nil }

func (f *messageFile) Write(b []byte) (int, error) {
	f.answer = strings.TrimSpace(f.Answer(string(b)))
	return len(b), nil
}

func (f *messageFile) Read(b []byte) (int, error) {
	n := copy(b, f.answer)
	if f.answer = ""; n == 0 {
		return 0, errors.New("read without a query")
	}
	return n, nil
}

func TestUSBTMCIsReadOnceForEachQuery(t *testing.T) {
	port := OverUSBTMC(&messageFile{Simulator: Simulator{Volts: [3]float64{5}, Amps: [3]float64{2}}}, "usbtmc0")
	clock := &device.VirtualClock{At: 1e9}
	d, err := New(func() (device.Port, error) { return port, nil }, clock, Opts{Period: time.Second})
	if err != nil {
		t.Fatal(err)
	}
	var got device.Capture
	err = errors.Join(device.Run(d, clock, clock.At.Add(3*time.Second), &got), d.Close())
	if err != nil || len(got.Samples) < 3 || got.Samples[2].Raw != 2e6 || got.Samples[2].Aux != 5e6 {
		t.Errorf("%+v, %v", got.Samples, err)
	}
}
