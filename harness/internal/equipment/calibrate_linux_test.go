package equipment

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"leadfoot/internal/calibration"
	"leadfoot/internal/test/testenv"
	"leadfoot/recording"
)

func TestKnownCurrents(t *testing.T) {
	for text, want := range map[string]knownCurrent{
		"0": {}, "500 mA": {0.5, ""}, "1,2A": {1.2, ""}, "0=a=b.csv": {0, "a=b.csv"},
		".5a=100mA.csv": {0.5, "100mA.csv"},
		"2A/052mA.csv":  {0.052, "2A/052mA.csv"}, "acs712a_1.5A run2.txt": {1.5, "acs712a_1.5A run2.txt"},
	} {
		if got, err := parseKnownCurrent(text); err != nil || got != want {
			t.Errorf("%q: %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"500", "500A", "1,200mA", "zero.csv", "5A sensor 100mA.csv", "0p5A.csv", "NaN"} {
		if got, err := parseKnownCurrent(text); err == nil {
			t.Errorf("%q was taken for %v", text, got)
		}
	}
}

func TestCalibrationResistorDoesNotOverheat(t *testing.T) {
	for volts, want := range map[float64]string{
		5.1: "At 5.1 V, 10 Ω draws 510 mA and makes 2.6 W of heat: use one rated 5 W or more.\n\n",
		12:  "At 12 V, 47 Ω draws 255 mA and makes 3.1 W of heat: use one rated 5 W or more.\n\n",
		18:  "At 18 V, 47 Ω draws 383 mA and makes 6.9 W of heat: use one rated 15 W or more.\n\n",
	} {
		if got := resistorAdvice(volts); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// The readings are of a real Hall sensor, from duerrfk/rpi-powermeter. It is
// calibrated on every choice of currents that has zero and spans the range
// from 101 to 800 mA.
func TestCalibrateRealHallSensor(t *testing.T) {
	files, _ := filepath.Glob(testenv.Data(t, "hall-calibration", "*mA.csv"))
	o := CalibrateOptions{Points: files, Column: "2"}
	currents, err := o.currents()
	if err != nil || len(currents) != 9 {
		t.Fatal(currents, err)
	}
	all, err := o.readPoints(t.Context(), currents, nil)
	if err != nil {
		t.Fatal(err)
	}
	var worst float64
	for choice := range uint(1 << 5) {
		points, others := []calibration.Point{all[0], all[2], all[8]}, []calibration.Point{}
		for i, p := range all[3:8] {
			if choice>>i&1 != 0 {
				points = append(points, p)
			} else {
				others = append(others, p)
			}
		}
		r, err := calibration.Fit(points, recording.Line{}, 0)
		if err != nil || !r.Points[0].Bent ||
			!slices.ContainsFunc(r.Warnings, func(w recording.Warning) bool { return w.Code == "bend" }) {
			t.Fatalf("choice %05b: no bend at zero: %v, %v", choice, r.Warnings, err)
		}
		for _, p := range others {
			if worst = max(worst, math.Abs(r.Residual(p))); math.Abs(r.Residual(p)) > 0.005 {
				t.Errorf("choice %05b: %v A reads %.1f mA off", choice, p.Amps, 1e3*r.Residual(p))
			}
		}
	}
	t.Logf("the other currents read within %.1f mA", 1e3*worst)
}

func TestCalibrateOnTwoRealCurrentsStatesItsGainOrRefuses(t *testing.T) {
	files, _ := filepath.Glob(testenv.Data(t, "hall-calibration", "*mA.csv"))
	o := CalibrateOptions{Points: files, Column: "2"}
	currents, _ := o.currents()
	all, err := o.readPoints(t.Context(), currents, nil)
	if err != nil {
		t.Fatal(err)
	}
	best, err := calibration.Fit(all, recording.Line{}, 0)
	if err != nil {
		t.Fatal(err)
	}
	stored := 0
	for i, low := range all {
		for _, high := range all[i+1:] {
			r, err := calibration.Fit([]calibration.Point{low, high}, recording.Line{}, 0.01)
			if err != nil {
				continue
			}
			if stored++; math.Abs(r.Scale.Gain/best.Scale.Gain-1) > r.GainError {
				t.Errorf("%v and %v A: the gain is %.3f of the best, and %.3f is stated", low.Amps, high.Amps,
					r.Scale.Gain/best.Scale.Gain, r.GainError)
			}
		}
	}
	if stored < 25 {
		t.Errorf("only %d of 36 pairs give a calibration", stored)
	}
}
