package boards_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"leadfoot/boards"
	"leadfoot/internal/boardfile"
	"leadfoot/internal/test/testenv"
)

// table reads a file of the board-power data as numbers, without its header.
func table(t *testing.T, name string) [][]float64 {
	t.Helper()
	f, err := os.Open(testenv.Data(t, "board-power", name))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	r := csv.NewReader(f)
	r.Comment = '#'
	records, err := r.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var rows [][]float64
	for _, record := range records[1:] {
		row := make([]float64, len(record))
		for i, field := range record {
			if row[i], err = strconv.ParseFloat(field, 64); err != nil {
				t.Fatal(err)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// fitPowers fits watts to the given powers of ghz, minimising relative error.
func fitPowers(t *testing.T, ghz, watts []float64, powers ...float64) []float64 {
	t.Helper()
	a := mat.NewDense(len(ghz), len(powers), nil)
	for i := range ghz {
		for j, p := range powers {
			a.Set(i, j, math.Pow(ghz[i], p)/watts[i])
		}
	}
	var x mat.VecDense
	if err := x.SolveVec(a, mat.NewVecDense(len(ghz), slices.Repeat([]float64{1}, len(ghz)))); err != nil {
		t.Fatal(err)
	}
	return x.RawVector().Data
}

func model(t *testing.T, name string) *boardfile.Model {
	t.Helper()
	b, err := boards.Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	return b.Profile().Model
}

// agree allows for the rounding of a profile's figures.
func agree(t *testing.T, what string, profile, fitted float64) {
	t.Helper()
	if math.Abs(profile-fitted) > 0.005*math.Abs(fitted) {
		t.Errorf("%s is %.4g in the profile; the data give %.4g", what, profile, fitted)
	}
}

func TestPi4PowerIsFittedToTheData(t *testing.T) {
	meanWatts := func(name string) float64 {
		var watts []float64
		for _, row := range table(t, name) {
			watts = append(watts, row[4]*row[6]/1000)
		}
		return stat.Mean(watts, nil)
	}
	var ghz, watts []float64
	for _, mhz := range []int{1200, 1500, 1800} {
		ghz = append(ghz, float64(mhz)/1000)
		watts = append(watts, meanWatts(fmt.Sprintf("cm4-build-%dMHz.csv",
			mhz))-meanWatts(fmt.Sprintf("cm4-idle-%dMHz.csv", mhz)))
	}
	fit := fitPowers(t, ghz, watts, 1, 3)
	one := boardfile.Curve{WPerGHz: fit[0], WPerGHz3: fit[1]}.Watts(1_500_000)
	const four = (1.2 - 0.6) * 5.1
	share := (four - one) / 3 / one

	c := model(t, "pi4").Clusters[0]
	agree(t, "core w_per_ghz", c.Core.WPerGHz, share*fit[0])
	agree(t, "core w_per_ghz3", c.Core.WPerGHz3, share*fit[1])
	agree(t, "shared w_per_ghz", c.Shared.WPerGHz, (1-share)*fit[0])
	agree(t, "shared w_per_ghz3", c.Shared.WPerGHz3, (1-share)*fit[1])
}

func TestApplicationWaitIsFittedToTheData(t *testing.T) {
	least := 1.0
	for _, batch := range []int{8, 16, 32, 48, 64} {
		var period, seconds []float64
		for _, row := range table(t, fmt.Sprintf("rpi-600-1400MHz-training-batch%d.csv", batch)) {
			if row[2] <= 1200 { // Faster rows were throttled.
				period, seconds = append(period, 1/row[2]), append(seconds, row[0])
			}
		}
		waiting, cycles := stat.LinearRegression(period, seconds, nil, false)
		share := waiting / (waiting + cycles/1500)
		t.Logf("batch %d waits for %.3f of its time at 1500 MHz", batch, share)
		least = min(least, share)
	}
	agree(t, "application_wait", model(t, "pi4").ApplicationWait.Value, least)
}

func TestQualcommPowerIsFittedToTheData(t *testing.T) {
	for _, tc := range []struct {
		board   string
		cluster int
		chip    string
		cpu     float64
	}{{"db845c", 0, "sdm845", 1}, {"db845c", 1, "sdm845", 4}, {"apq8074", 0, "msm8998", 4}} {
		t.Run(fmt.Sprint(tc.board, "/", tc.cluster), func(t *testing.T) {
			var ghz, watts, work []float64
			for _, row := range table(t, "qualcomm-"+tc.chip+"-freqbench.csv") {
				if row[0] == tc.cpu {
					ghz, watts, work = append(ghz, row[1]/1e6), append(watts, row[4]/1000), append(work, row[3])
				}
			}
			fit := fitPowers(t, ghz, watts, 0, 1, 3)
			c := model(t, tc.board).Clusters[tc.cluster]
			agree(t, "w", c.Core.W+c.Shared.W, fit[0])
			agree(t, "w_per_ghz", c.Core.WPerGHz, fit[1])
			agree(t, "w_per_ghz3", c.Core.WPerGHz3, fit[2])
			if tc.board == "db845c" {
				agree(t, "work_per_clock", c.WorkPerClock.Value, stat.Mean(work, nil))
			}
		})
	}
}
