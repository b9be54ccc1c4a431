package compat

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"leadfoot/boards"
	"leadfoot/internal/boardfile"
	"leadfoot/internal/calibration"
	"leadfoot/sampler/meter"
	"leadfoot/sampler/metrics"
)

func useStoredSettings(t *testing.T) {
	t.Helper()
	dir, err := filepath.Abs("testdata/format1/settings")
	must(t, err)
	t.Setenv("LEADFOOT_CONFIG_DIR", dir)
}

func TestStoredCalibrationIsFoundForItsMeter(t *testing.T) {
	useStoredSettings(t)
	info, err := meter.Inspect("ads1115:bus=1,sensor=acs714,volts=5.1")
	must(t, err)
	c, err := calibration.Load(info.CalibrationFile)
	must(t, err)
	near(t, "the current at 21,550 counts", new(c.Scale.At(21550)), 1, 0.001)
	near(t, "the noise", &c.NoiseA, 0.01335, 0.001)
	near(t, "the gain's error", &c.GainError, 0.01035, 0.001)
	near(t, "the offset's error", &c.OffsetErrorA, 0.001723, 0.001)
}

func TestStoredProfile(t *testing.T) {
	useStoredSettings(t)
	board, err := boards.Lookup("bench")
	must(t, err)
	got := board.Profile()
	madeUp := boardfile.Provenance{Assumed: "made up"}
	figure := func(v float64) boardfile.Coefficient { return boardfile.Coefficient{Value: v, Provenance: madeUp} }
	want := boardfile.Profile{
		Title: "Bench board", Compatible: []string{"example,bench"}, SupplyVolts: 12, LogicVolts: 1.8, I2CBuses: []int{
			0, 2,
		},
		ThrottleC: 85, ConfigFilters: []string{"bench"},
		I2CCoreMHz: 400, NeedsDVFS: true, Notes: []string{"It does not exist."},
		Model: &boardfile.Model{
			Rail: "bench input", Volts: boardfile.Coefficient{
				Value: 12, Provenance: boardfile.Provenance{Source: "its supply"},
			},
			IdleW: figure(2.5), CollectorPower: figure(0.8), CollectorWait: figure(0.3), ApplicationWait: figure(0.1),
			TransitionUS: figure(200), HeatCPerW: figure(6), HeatS: figure(50),
			Clusters: []boardfile.Cluster{{
				CPUs: []int{
					0, 1,
				}, ClockPerCore: true, StepsKHz: []int{500_000, 1_000_000, 2_000_000}, WorkPerClock: figure(1),
				Core:   boardfile.Curve{W: 0.125, WPerGHz: 0.5, WPerGHz3: 0.0625, Provenance: madeUp},
				Shared: boardfile.Curve{W: 0.25, Provenance: madeUp},
			}},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestStoredMetrics(t *testing.T) {
	// Naming the metric fails unless the file was understood to define it.
	_, err := metrics.Load(metrics.Request{Files: []string{"testdata/format1/counts.mdl"},
		Names: []string{"gc_starts"}})
	must(t, err)
}
