//go:build slow

package experiment_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/harness/internal/sim"
	"leadfoot/harness/internal/sim/simtest"
	"leadfoot/internal/boardfile"
	"leadfoot/internal/plan"
	"leadfoot/recording"
)

// simulatedTrial records a job of the given relative size on a model.
func simulatedTrial(model boardfile.Model, seed uint64, size float64, note recording.Trial) ([]byte, error) {
	board, err := sim.New(sim.Options{
		Board: "pi4", Model: &model, Seed: seed, Start: simtest.Start, Idle: 20 * time.Millisecond,
	})
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	w, err := recording.NewWriter(&file,
		recording.Header{Source: recording.Simulated, Board: board.Describe(), Meter: new(board.Meter())})
	if err != nil {
		return nil, err
	}
	board.Begin(w)
	w.Write(note)
	job := simtest.Spec{Seed: seed, Cycles: 2, Threads: 1, Mark: time.Duration(size * 20e6)}
	err = errors.Join(job.Observe().Feed(board), board.Close(), w.Close())
	return file.Bytes(), err
}

// The statistics are tested on thousands of experiments in package analysis.
// This follows fewer the whole way, through the simulated sensor and the files.
func TestSlowPlantedSavingSurvivesTheInstrument(t *testing.T) {
	const experiments, effect = 100, -0.03
	pi, err := sim.Profile("pi4")
	if err != nil {
		t.Fatal(err)
	}
	dir, covered, found := t.TempDir(), 0, 0
	for seed := range uint64(experiments) {
		p := plan.Plan{Format: plan.Format, Command: []string{"job"}, Rounds: 20, Seed: seed,
			Arms: []plan.Arm{{Name: plan.Baseline}, {Name: "less"}}}
		text, err := json.Marshal(p)
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, plan.File), text, 0o600))
		random, model := rand.New(rand.NewPCG(seed, 0)), *pi.Model
		for _, trial := range p.Trials() {
			model.IdleW.Value *= 1.003 // The chip leaks more as it warms.
			size := (1 + 0.02*(random.ExpFloat64()-1)) * (1 + effect*float64(trial.Arm))
			data, runErr := simulatedTrial(model, trial.Seed, size,
				recording.Trial{Plan: p.ID(), Arm: p.Arms[trial.Arm].Name, Round: trial.Round})
			err = errors.Join(err, runErr, os.WriteFile(filepath.Join(dir, p.Path(trial)), data, 0o600))
		}
		e, readErr := analysis.AnalyzeExperiment(dir)
		if err := errors.Join(err, readErr); err != nil {
			t.Fatal(err)
		}
		if a := e.Arms[1]; a.EnergyChange.Low <= effect && effect <= a.EnergyChange.High {
			covered++
		}
		if e.Arms[1].Verdict == analysis.Saves {
			found++
		}
	}
	// Of 100 intervals at 95%, fewer than 89 cover once in 200 times.
	t.Logf("of %d experiments, %d covered the saving and %d found it", experiments, covered, found)
	if covered < 89 || found < 90 {
		t.Fail()
	}
}
