package meter

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
	"leadfoot/sampler/meter/internal/lines"
)

// readSerial reads a 5 V serial meter in virtual time. It prints amps(n) in
// millisecond n, and starts two seconds early to be opened.
func readSerial(t *testing.T, columns, rail string, count int, amps func(n int) float64) (recording.Meter, *events) {
	t.Helper()
	const start = recording.Time(10 * time.Second)
	clock, n := &device.VirtualClock{At: start.Add(-2 * time.Second)}, -2000
	port := &device.VirtualPort{Clock: clock, Sent: func(text []byte, now recording.Time) []byte {
		for ; start.Add(time.Duration(n)*time.Millisecond) <= now; n++ {
			text = fmt.Appendf(text, "%d,5.000,%.4f\n", 1000*(n+5000), amps(max(n, 0)))
		}
		return text
	}}
	format, err := lines.ParseFormat(columns)
	if err != nil {
		t.Fatal(err)
	}
	d, err := lines.New(func() (device.Port, error) { return port, nil }, clock, format)
	if err != nil {
		t.Fatal(err)
	}
	var got events
	f := feed{about: d.Describe(), sink: &got, from: start}
	f.about.Rail = rail
	for n < count {
		if err := device.Run(d, clock, max(clock.At, d.Due()).Add(flushEvery), &f); err != nil {
			t.Fatal(err)
		}
		f.flush()
	}
	return f.about, &got
}

// meanAmps returns the mean of the samples that are not clipped, and the time of those that are.
func (e *events) meanAmps(about recording.Meter) (amps float64, clipped time.Duration) {
	var seconds float64
	for _, s := range e.samples {
		if s.Clipped {
			clipped += s.Window
			continue
		}
		amps, seconds = amps+about.Watts(s)/5*s.Window.Seconds(), seconds+s.Window.Seconds()
	}
	return amps / seconds, clipped
}

func TestReadingsThatCannotBeTrueAreGapsOrClipping(t *testing.T) {
	for _, c := range []struct {
		name        string
		lines       int
		amps, noise float64
		code        string
	}{
		{"one spike", 1, 65.535, 0.04, "meter_spikes"},
		{"two spikes", 2, 65.535, 0.04, "meter_spikes"},
		{"two spikes without noise", 2, 65.535, 0, "meter_spikes"},
		{"a changed first digit", 1, 8.8, 0.04, "meter_spikes"},
		{"a long spike", 30, 50, 0, "meter_spikes"},
		{"one negative line", 1, -32.768, 0.04, "meter_reversed"},
		{"negative", 50, -0.8, 0.04, "meter_reversed"},
		{"slightly negative", 50, -0.1, 0, "meter_reversed"},
		{"stuck far above", 1000, 65.535, 0, "meter_spikes"},
		{"stuck at a round number", 1000, 5, 0.04, "meter_clipped"},
		{"stuck with every bit set", 1000, 3.2767, 0, "meter_clipped"},
	} {
		for columns, slack := range map[string]time.Duration{"us+volts+amps": 3e6, "skip+volts+amps": 65e6} {
			t.Run(c.name+"/"+columns, func(t *testing.T) {
				for from := 3000; from < 3050; from += 17 {
					r := rand.New(rand.NewPCG(uint64(from), 1))
					about, got := readSerial(t, columns, defaultRail, 5000, func(n int) float64 {
						if n >= from && n < from+c.lines {
							return c.amps
						}
						return 0.8 + c.noise*r.NormFloat64()
					})
					amps, clipped := got.meanAmps(about)
					marked, want := got.inGaps()+clipped, time.Duration(c.lines)*time.Millisecond
					// The first reading of a flat top is a true one, for all that can be known.
					tolerance := 0.003 + float64(min(clipped, 1))*c.amps*2*about.Period.Seconds()/4
					if math.Abs(amps-0.8) > tolerance || marked == 0 || (marked-want).Abs() > slack ||
						!slices.Contains(got.codes(), c.code) {
						t.Errorf("from line %d: %.4f A, %v marked, %v", from, amps, marked, got.codes())
					}
				}
			})
		}
	}
}

// wantAllKept fails unless the readings pass untouched.
func wantAllKept(t *testing.T, rail string, amps []float64) {
	t.Helper()
	for _, columns := range []string{"us+volts+amps", "skip+volts+amps"} {
		_, got := readSerial(t, columns, rail, len(amps), func(n int) float64 { return amps[n%len(amps)] })
		var kept time.Duration
		for _, s := range got.samples {
			kept += s.Window
		}
		if got.gaps != nil || got.warnings != nil || kept.Milliseconds() < int64(len(amps)-100) {
			t.Errorf("%s: %v kept, %v in gaps, %v", columns, kept, got.inGaps(), got.codes())
		}
	}
}

func TestTrueReadingsAreAllKept(t *testing.T) {
	for _, c := range []struct {
		name, rail       string
		low, high, noise float64
		// The load is high for so many milliseconds of each second.
		highFor int
	}{
		{"noise around zero", "CPU", 0, 0, 0.04, 0},
		{"a small current in noise", "CPU", 0.02, 0.02, 0.04, 0},
		{"a rail that wakes", "CPU", 0, 6, 0.04, 3},
		{"steady without noise", defaultRail, 1, 1, 0, 0},
		{"steps without noise", defaultRail, 0.5, 2.5, 0, 400},
		{"short bursts", defaultRail, 0.5, 2.5, 0.04, 2},
		{"a large steady load", defaultRail, 40, 40, 0.04, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			r, amps := rand.New(rand.NewPCG(4, 4)), make([]float64, 20_000)
			for n := range amps {
				if amps[n] = c.low; n%1000 >= 1000-c.highFor {
					amps[n] = c.high
				}
				amps[n] += c.noise * r.NormFloat64()
			}
			wantAllKept(t, c.rail, amps)
		})
	}
}

func TestARealHallSensorIsAllKept(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(os.Getenv("LEADFOOT_TESTDATA"), "hall-calibration", "*mA.csv"))
	if len(files) == 0 {
		t.Skip("LEADFOOT_TESTDATA has no logs of a Hall sensor")
	}
	for _, path := range files {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
			if err != nil {
				t.Fatal(err)
			}
			var amps []float64
			var mean float64
			for _, row := range rows {
				counts, err := strconv.ParseFloat(row[1], 64)
				if err != nil {
					t.Fatal(err)
				}
				amps = append(amps, 0.00033*counts-0.0224)
				mean += amps[len(amps)-1] / float64(len(rows))
			}
			wantAllKept(t, "CPU", amps)
			// The same noise, around no current at all.
			for i := range amps {
				amps[i] -= mean
			}
			wantAllKept(t, "CPU", amps)
		})
	}
}
