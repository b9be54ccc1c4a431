package calibration

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"leadfoot/recording"
)

// measure reads a sensor of 3000 counts an ampere, with 100 counts of noise.
func measure(t *testing.T, seed uint64, distort func(float64) float64, currents ...float64) (points []Point) {
	t.Helper()
	rng := rand.New(rand.NewPCG(seed, 1))
	for _, amps := range currents {
		readings := make([]float64, 2000)
		for i := range readings {
			readings[i] = math.Round(distort(50 + 3000*amps + 100*rng.NormFloat64()))
		}
		p, err := NewPoint(amps, readings)
		if err != nil {
			t.Fatal(err)
		}
		points = append(points, p)
	}
	return points
}

func straight(x float64) float64 { return x }

func TestStatedErrorsCoverAStraightSensor(t *testing.T) {
	covered, warned := 0, 0
	for seed := range uint64(200) {
		r, err := Fit(measure(t, seed, straight, 0.8, 0, 0.4), recording.Line{}, 0)
		if err != nil || math.Abs(r.NoiseA*30-1) > 0.05 {
			t.Fatal(r, err)
		}
		if math.Abs(r.Scale.Gain*3000-1) < r.GainError && math.Abs(r.Scale.At(50)) < r.OffsetErrorA {
			covered++
		}
		warned += len(r.Warnings)
	}
	if covered < 185 || warned > 1 {
		t.Errorf("of 200 fits, %d are within their errors and %d warn", covered, warned)
	}
}

func TestWhatALineCannotDescribe(t *testing.T) {
	floor := func(x float64) float64 { return max(x, 60) }
	for name, c := range map[string]struct {
		distort  func(float64) float64
		currents []float64
		codes    []string
		leftOut  bool
	}{
		"floor":             {floor, []float64{0, 0.4, 0.8}, []string{"bend"}, true},
		"floor, two points": {floor, []float64{0, 0.8}, []string{"bend"}, false},
		"soft knee": {func(x float64) float64 { return x + max(600-x, 0)/10 }, []float64{0, 0.4, 0.6, 0.8},
			[]string{"bend"}, true},
		"sag": {func(x float64) float64 { return x - x*x/20000 }, []float64{0.2, 0.4, 0.8, 1.2},
			[]string{"not_straight"}, false},
		"backwards": {func(x float64) float64 { return -x }, []float64{0, 0.4, 0.8}, []string{"backwards"},
			false},
		"one current": {straight, []float64{0.5}, []string{"one_current"}, false},
	} {
		r, err := Fit(measure(t, 1, c.distort, c.currents...), recording.Line{Gain: 1.0 / 3000}, 0.01)
		var codes []string
		for _, w := range r.Warnings {
			codes = append(codes, w.Code)
		}
		if err != nil || !slices.Equal(codes, c.codes) || r.Points[0].Bent != c.leftOut {
			t.Errorf("%s: %+v, %v", name, r, err)
		}
		if off := r.Scale.At(c.distort(1550)) - 0.5; math.Abs(off) > r.OffsetErrorA+0.5*r.GainError {
			t.Errorf("%s: at 500 mA it reads %v A off, beyond its stated error", name, off)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, points := range map[string][]Point{
		"nothing to store":     nil,
		"add a second current": measure(t, 1, straight, 0.5, 0.5),
		"do not follow":        measure(t, 1, func(float64) float64 { return 7 }, 0, 0.4, 0.8),
		"in doubt by":          measure(t, 1, func(x float64) float64 { return max(x, 60) }, 0, 0.05),
		"well apart":           measure(t, 1, straight, 0.5, 0.501),
	} {
		if _, err := Fit(points, recording.Line{}, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTimesAreNotReadings(t *testing.T) {
	stamps := make([]float64, 500)
	for i := range stamps {
		stamps[i] = float64((60000 + 20*(i/2*2)) % 65536)
	}
	if _, err := NewPoint(0, stamps); err == nil || !strings.Contains(err.Error(), "look like times") {
		t.Errorf("got %v", err)
	}
}
