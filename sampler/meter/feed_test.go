package meter

import (
	"slices"
	"testing"
	"time"

	"leadfoot/recording"
)

// episode draws 1 A, except from 200 to 400 ms after the start.
type episode struct{ amps float64 }

func (e episode) MeanAmps(_, to recording.Time) float64 {
	if since := to.Sub(simStart); since > 200*time.Millisecond && since < 400*time.Millisecond {
		return e.amps
	}
	return 1
}

func (e *events) codes() (codes []string) {
	for _, w := range e.warnings {
		codes = append(codes, w.Code)
	}
	return codes
}

func (e *events) inGaps() (total time.Duration) {
	for _, g := range e.gaps {
		total += g.End.Sub(g.Start)
	}
	return total
}

func TestFaultOfTheSensorIsNamedOnceAndMarked(t *testing.T) {
	for code, amps := range map[string]float64{"meter_unplugged": -10.4, "meter_clipped": 6} {
		about, got := simulate(t, SimOptions{}, episode{amps}, 600*time.Millisecond)
		marked := got.inGaps()
		for _, s := range got.samples {
			if w := about.Watts(s); s.Clipped {
				marked += s.Window
			} else if w < 4.5 || w > 5.7 {
				t.Errorf("%s: %v W passes for a reading", code, w)
			}
		}
		if !slices.Equal(got.codes(), []string{code}) || (marked-200*time.Millisecond).Abs() > 3*time.Millisecond {
			t.Errorf("%s: %v marked, with %v", code, marked, got.warnings)
		}
	}
}

func TestReversedSensorGivesNoSamples(t *testing.T) {
	_, got := simulate(t, SimOptions{}, &spyLoad{amps: -0.3}, 600*time.Millisecond)
	if len(got.samples) > 0 || got.inGaps() < 590*time.Millisecond ||
		!slices.Equal(got.codes(), []string{"meter_reversed"}) {
		t.Errorf("%d samples, %v in gaps, %v", len(got.samples), got.inGaps(), got.warnings)
	}
}

func TestNoiseAroundZeroIsNotReversal(t *testing.T) {
	m, err := Simulate(SimOptions{Start: simStart, Volts: 5, NoiseW: 0.5, Rail: "GPU"}, new(spyLoad).MeanAmps)
	var got events
	for at := simStart; err == nil && at < 10*simStart; at = at.Add(1500 * time.Microsecond) {
		err = m.Advance(at, &got)
	}
	if err != nil || len(got.samples) < 6900 || got.gaps != nil {
		t.Errorf("%d samples, %v, %v", len(got.samples), got.gaps, err)
	}
}

func TestBypassLeftInIsSaid(t *testing.T) {
	for amps, want := range map[float64][]string{0: {"meter_no_current"}, 0.1: nil} {
		if _, got := simulate(t, SimOptions{}, &spyLoad{amps: amps}, 2*time.Second); !slices.Equal(got.codes(), want) {
			t.Errorf("at %v A: %v", amps, got.warnings)
		}
	}
}

func TestMissedReadingsBecomeAGap(t *testing.T) {
	var got events
	f := feed{about: recording.Meter{Period: 1000}, sink: &got}
	for _, end := range []recording.Time{1000, 2000, 4000, 20000, 20000} {
		f.Sample(recording.Sample{End: end, Window: 1000})
	}
	if f.flush(); len(got.samples) != 4 || len(got.gaps) != 1 || got.gaps[0].Start != 4000 || got.gaps[0].End != 19000 {
		t.Errorf("%v, %v", got.samples, got.gaps)
	}
}

func TestNoCurrentInMidRunIsAGap(t *testing.T) {
	about, got := simulate(t, SimOptions{}, episode{0}, 600*time.Millisecond)
	if !slices.Equal(got.codes(), []string{"meter_no_current"}) ||
		(got.inGaps()-200*time.Millisecond).Abs() > 4*time.Millisecond {
		t.Errorf("%v in gaps, with %v", got.inGaps(), got.warnings)
	}
	// One or two noisy readings at the end of a batch are too few to be sure of.
	if zeros := slices.DeleteFunc(got.samples,
		func(s recording.Sample) bool { return about.Watts(s) > 0.3 }); len(zeros) > 2 {
		t.Errorf("%d readings of no current are kept", len(zeros))
	}
}

func TestZeroIsKeptForCalibrating(t *testing.T) {
	for zeroIsReal, want := range map[bool]int{false: 0, true: 20} {
		var got events
		f := feed{about: recording.Meter{Period: 1000, Rail: defaultRail}, sink: &got, zeroIsReal: zeroIsReal}
		for i := range recording.Time(20) {
			f.Sample(recording.Sample{End: 1000 * (i + 1), Window: 1000})
		}
		if f.flush(); len(got.samples) != want {
			t.Errorf("zeroIsReal %v: %d samples, want %d", zeroIsReal, len(got.samples), want)
		}
	}
}
