package fnirsi

import (
	"math"
	"strings"
	"testing"
	"time"

	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

// read opens a tester whose current in amperes is the time in seconds, and checks each sample of four seconds.
func read(t *testing.T, model Model, spoil func(int, []byte) []byte) (got device.Capture) {
	t.Helper()
	clock := &device.VirtualClock{At: 1e9}
	sim := &Simulator{Older: model.Vendor == 0x0483, Spoil: spoil,
		Amps: func(end recording.Time) float64 { return float64(end) / 1e9 }}
	port := &device.VirtualPort{Clock: clock, Sent: sim.Sent, Received: sim.Received}
	d, err := New(func() (device.Port, error) { return port, nil }, clock, model)
	if err == nil {
		err = device.Run(d, clock, clock.At.Add(4*time.Second), &got)
	}
	if err != nil {
		t.Fatal(model.Name, err)
	}
	about := d.Describe()
	for _, s := range got.Samples {
		if want := 5.1 * float64(s.End) / 1e9; math.Abs(about.Watts(s)-want) > 5.1*0.001 {
			t.Fatalf("%s: %+v is %v W, want %v", model.Name, s, about.Watts(s), want)
		}
	}
	if err := d.Close(); err != nil || clock.At < sim.until {
		t.Errorf("%s was closed %v before its last report: %v", model.Name, sim.until.Sub(clock.At), err)
	}
	return got
}

func TestEveryModel(t *testing.T) {
	for _, model := range Models {
		if got := read(t, model, nil); len(got.Samples) < 396 || got.Losses != nil {
			t.Errorf("%s: %d samples, %v", model.Name, len(got.Samples), got.Losses)
		}
	}
}

func TestFaultsLeaveOneGap(t *testing.T) {
	for name, fault := range map[string]struct {
		spoil  func([]byte) []byte
		fewest int
	}{
		"damaged": {func(report []byte) []byte { report[8]++; return report }, 392},
		"lost":    {func([]byte) []byte { return nil }, 345},
	} {
		got := read(t, Models[0], func(n int, report []byte) []byte {
			if n == 60 {
				return fault.spoil(report)
			}
			return report
		})
		if len(got.Samples) < fault.fewest || len(got.Losses) != 1 {
			t.Errorf("%s: %d samples, %v", name, len(got.Samples), got.Losses)
		}
	}
}

func TestAFrozenTester(t *testing.T) {
	clock := &device.VirtualClock{At: 1e9}
	port := &device.VirtualPort{Clock: clock, Sent: func(b []byte, _ recording.Time) []byte { return b }}
	_, err := New(func() (device.Port, error) { return port, nil }, clock, Models[0])
	if err == nil || !strings.Contains(err.Error(), "plug it in again") {
		t.Error(err)
	}
}
