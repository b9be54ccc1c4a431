package powerfile

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// madeRows returns 600 rows without a label. row gives the time and the watts of each, to which noise is added.
func madeRows(row func(i int) (at, watts float64)) string {
	r := rand.New(rand.NewPCG(1, 2))
	return "t_s,W\n" + rows(600, func(i int) string {
		at, watts := row(i)
		return fmt.Sprintf("%.6f,%.4f", at+1e-5*r.Float64(), watts*(1+0.01*r.NormFloat64()))
	})
}

// inTurns returns the rows of a logger that reads its channels so many seconds apart, once a second.
func inTurns(apart float64, watts ...float64) string {
	n := len(watts)
	return madeRows(func(i int) (float64, float64) { return float64(i/n) + apart*float64(i%n), watts[i%n] })
}

func TestChannelsThatOnlyTakeTurns(t *testing.T) {
	lines := strings.SplitAfter(inTurns(0.01, 4, 1, 2), "\n")
	for name, c := range map[string]struct {
		text  string
		watts []float64
	}{
		"two, close together": {inTurns(0.002, 4, 1), []float64{4, 1}},
		"two, a little apart": {inTurns(0.35, 4, 1), []float64{4, 1}},
		"three":               {inTurns(0.01, 4, 1, 2), []float64{4, 1, 2}},
		"five, most alike":    {inTurns(0.1, 4, 1, 1, 1, 1), []float64{4, 1, 1, 1, 1}},
		"six, in a burst":     {inTurns(0.001, 4, 1, 2, 3, 1, 5), []float64{4, 1, 2, 3, 1, 5}},
		"one row is missing":  {strings.Join(lines[:99], "") + strings.Join(lines[100:], ""), []float64{4, 1, 2}},
		"evenly, and one changes": {madeRows(func(i int) (float64, float64) {
			return float64(i) / 2, []float64{float64(3 + 2*(i/300)), 1}[i%2]
		}), []float64{4, 1}},
	} {
		_, err := read(c.text, "", Options{})
		if way := fmt.Sprint("--channel turn=1/", len(c.watts), ","); !strings.Contains(fmt.Sprint(err), way) {
			t.Errorf("%s: %v", name, err)
		}
		for i, want := range c.watts {
			choice := fmt.Sprintf("turn=%d/%d", i+1, len(c.watts))
			r, err := read(c.text, "", Options{Channels: []string{choice}})
			if err != nil || math.Abs(r.MeanW/want-1) > 0.01 || len(r.Warnings) > 0 {
				t.Errorf("%s, %s: %+v, %v", name, choice, r.Summary, err)
			}
		}
		if _, err := read(c.text, "", Options{Channels: []string{allChannels}, Hold: HoldBefore}); err != nil {
			t.Errorf("%s, as one series: %v", name, err)
		}
	}
}

func TestAMissingRowAmongEvenTurnsIsRefused(t *testing.T) {
	lines := strings.SplitAfter(inTurns(0.5, 4, 1), "\n")
	text, o := strings.Join(lines[:300], "")+strings.Join(lines[301:], ""), Options{Channels: []string{"turn=1/2"}}
	if _, err := read(text, "", o); !strings.Contains(fmt.Sprint(err), "missing before line 301") {
		t.Errorf("the error is %v", err)
	}
	o.ToLine = 300
	if r, err := read(text, "", o); err != nil || math.Abs(r.MeanW/4-1) > 0.01 {
		t.Errorf("before the gap: %+v, %v", r.Summary, err)
	}
}

func TestASquareWaveIsOneChannel(t *testing.T) {
	for _, period := range []float64{2, 2.001, 3, 4, 4.002, 5, 6, 10, 20, 100} {
		for _, duty := range []float64{0.25, 0.5} {
			// A row is the mean since the row before, so one that holds an edge lies between the levels.
			timeOn := func(at float64) float64 {
				return math.Floor(at/period)*duty*period + min(math.Mod(at, period), duty*period)
			}
			r, err := read(madeRows(func(i int) (float64, float64) {
				return float64(i) / 10, 1 + 4*(timeOn(float64(i+1))-timeOn(float64(i)))
			}), "", Options{})
			if err != nil || math.Abs(r.MeanW/(1+4*duty)-1) > 0.01 {
				t.Fatalf("a period of %g rows, on for %g: %+v, %v", period, duty, r.Summary, err)
			}
			// The fastest waves give just the rows that channels would.
			warned := strings.Contains(fmt.Sprint(r.Warnings), "--channel turn=1/")
			if period <= 3 && !warned || period >= 10 && warned {
				t.Errorf("a period of %g rows, on for %g: %v", period, duty, r.Warnings)
			}
		}
	}
	r, err := read(inTurns(0.25, 5, 1), "", Options{Hold: HoldAfter})
	if err != nil || math.Abs(r.MeanW/2-1) > 0.01 {
		t.Errorf("a log of changes: %+v, %v", r.Summary, err)
	}
}

func TestUnevenTimesAloneMakeNoChannels(t *testing.T) {
	for name, at := range map[string]func(i float64) float64{
		"a kernel's tick":      func(i float64) float64 { return math.Floor(i*2.5) * 0.004 },
		"Windows's tick":       func(i float64) float64 { return math.Floor(i*1.28) / 64 },
		"saving every 8th row": func(i float64) float64 { return i*0.01 + math.Floor(i/8)*0.003 },
	} {
		// The converter's readings are high and low in turn.
		text := madeRows(func(i int) (float64, float64) { return at(float64(i)), 0.94 + 0.12*float64(i%2) })
		if r, err := read(text, "", Options{Hold: HoldBefore}); err != nil || math.Abs(r.MeanW-1) > 0.02 {
			t.Errorf("%s: %+v, %v", name, r.Summary, err)
		}
	}
}

func TestTurnsOfAFileWhoseNewestRowIsFirst(t *testing.T) {
	for apart, choice := range map[time.Duration]string{0: "turn=1", 2 * time.Millisecond: "turn=1/2"} {
		text := "time,W\n" + rows(600, func(i int) string {
			i = 599 - i
			at := time.Unix(1.7e9+int64(i/2), 0).Add(apart * time.Duration(i%2))
			return fmt.Sprintf("%s,%d", at.UTC().Format(time.RFC3339Nano), 4-3*(i%2))
		})
		if _, err := read(text, "", Options{}); !strings.Contains(fmt.Sprint(err), "([4 1])") {
			t.Errorf("%v apart: %v", apart, err)
		}
		if r, err := read(text, "", Options{Channels: []string{choice}}); err != nil || math.Abs(r.MeanW-4) > 0.01 {
			t.Errorf("%s: %+v, %v", choice, r.Summary, err)
		}
	}
}

func TestALoadThatBeginsToSwitchIsOneChannel(t *testing.T) {
	r, err := read(madeRows(func(i int) (float64, float64) {
		return float64(i) / 10, float64(2 + 3*min(1, i/120)*(i%2))
	}), "", Options{})
	if err != nil || math.Abs(r.MeanW/3.2-1) > 0.01 {
		t.Errorf("%+v, %v", r.Summary, err)
	}
}
