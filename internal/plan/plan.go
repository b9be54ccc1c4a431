// Package plan describes an experiment and the folder that holds it: plan.json, and a recording for each
// finished trial. Build a [Plan] with [Arms], or get a stored one with [Read]. [Plan.Trials] lists what is to be
// run, and [Plan.Stored] what a folder already holds.
//
// A plan of format 2 can grow, by [Plan.Grow]. More rounds, a new arm at the end or a new field change neither its
// ID nor the seed and file name of any trial. A new field must be left out of the JSON when it is empty, so that
// format 1's digest stays the same.
package plan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"leadfoot/internal/caller"
)

const (
	// File is the plan's name in its folder.
	File = "plan.json"
	// Format is the version of that file in a new experiment. A stored plan keeps its version.
	Format = 2

	// Baseline is the name of the first arm, which has no settings.
	Baseline = "baseline"

	// Input is the key in a plan's Setup for the digest of standard input.
	Input = "standard input"
	// ProgramPrefix and the name of a command's file are the key for that file's digest.
	ProgramPrefix = "the program "
	// Meter is the key for the meter's spec.
	Meter = "meter"

	// MinRounds is the least number of rounds that gives an interval of any use.
	MinRounds = 3
	maxRounds = 100_000
	maxArms   = 1000
	// maxRuns keeps the figures of all runs within a small board's memory.
	maxRuns = 200_000
)

// The kinds of control. The first two are named after their policies.
const (
	ControlAlways   = "always"
	ControlRandom   = "random"
	ControlBaseline = "baseline"
)

// A Plan says which trials an experiment has, and what they share.
type Plan struct {
	Format int `json:"format"`
	// StoredID is what [Plan.ID] returns. It is set when the plan is first stored. Format 1 has none.
	StoredID string `json:"id,omitempty"`

	// A suite has Programs and no Command. Its Arms are those of each program in turn.
	Programs []Program `json:"programs,omitempty"`

	Command []string `json:"command"`
	Arms    []Arm    `json:"arms"`
	Rounds  int      `json:"rounds"`
	Seed    uint64   `json:"seed"`

	// Prepare, Cleanup and Load are shell commands. Load makes the work a service.
	Prepare string `json:"prepare,omitempty"`
	Cleanup string `json:"cleanup,omitempty"`
	Ready   string `json:"ready,omitempty"`
	Load    string `json:"load,omitempty"`
	// Operations is the pattern that finds the count of operations.
	Operations string `json:"operations,omitempty"`
	// Figures are the other numbers to find in the same output.
	Figures []Figure `json:"figures,omitempty"`
	// Timeout, such as "1m30s", is the time after which a run has failed.
	Timeout string `json:"timeout,omitempty"`
	// KeepThrottled counts the runs in which the board was throttled.
	KeepThrottled bool `json:"keep_throttled,omitempty"`

	// Live is nil unless the trials are blocks in a running process, whose arguments are then the Command.
	Live *Live `json:"live,omitempty"`

	// Bench is nil unless the programs are Go benchmarks.
	Bench *Bench `json:"bench,omitempty"`

	// Model is set if each arm holds one clock, for a model to be fitted to.
	Model bool `json:"model,omitempty"`

	// Goal is set for a plan that grows, and Growth once it has grown. Arms and Rounds are then those so far.
	Goal   *Goal   `json:"goal,omitempty"`
	Growth *Growth `json:"growth,omitempty"`
	// Time, such as "3m0s", is how long a plan with a goal may take. It can change until the plan has stopped.
	Time string `json:"time,omitempty"`

	// Shared lists, as KEY=VALUE, the policy and the inherited GC settings that
	// hold in every arm which does not set its own.
	Shared []string `json:"shared,omitempty"`
	// Setup holds whatever else must be alike for runs to be comparable, such as
	// the board, the meter and a digest of each program.
	Setup map[string]string `json:"setup,omitempty"`
	// Waits lists the collector's waiting shares at which each simulated run is
	// also replayed.
	Waits []float64 `json:"collector_waits,omitempty"`

	// Budget is the slowdown, as a fraction, within which the best arm is chosen.
	// It bears on no run, so it is no part of the plan's identity.
	Budget float64 `json:"budget"`
	// BatteryWh, unless zero, is the battery for which a tuning gives the hours gained. The same holds for it.
	BatteryWh float64 `json:"battery_wh,omitempty"`

	// unknown names a field of the stored plan that this release does not know.
	unknown error
}

// An Arm is one way to run the work.
type Arm struct {
	Name   string            `json:"name"`
	Policy string            `json:"policy,omitempty"`
	Env    map[string]string `json:"env,omitempty"`
	// Governor, unless empty, is the kernel's governor.
	Governor string `json:"governor,omitempty"`
	// Command, unless empty, stands in for the plan's.
	Command []string `json:"command,omitempty"`
	// Control is the kind of control that the arm is, if any, and ControlOf
	// names the capped arm that it goes with.
	Control   string `json:"control,omitempty"`
	ControlOf string `json:"control_of,omitempty"`
	// Program names the arm's program in a suite.
	Program string `json:"program,omitempty"`
	// ComparedWith names the arm that this one is compared with. Empty is the baseline.
	ComparedWith string `json:"compared_with,omitempty"`
}

// Environ returns the arm's variables as KEY=VALUE, sorted.
func (a Arm) Environ() []string {
	var env []string
	for _, key := range slices.Sorted(maps.Keys(a.Env)) {
		env = append(env, key+"="+a.Env[key])
	}
	return env
}

// CommandOf returns what the arm runs.
func (p *Plan) CommandOf(a Arm) []string {
	if len(a.Command) > 0 {
		return a.Command
	}
	for _, program := range p.Programs {
		if program.Name == a.Program {
			return program.Command
		}
	}
	return p.Command
}

// ErrNoArm is the error for an experiment that has only its baseline.
var ErrNoArm = errors.New("there is nothing to compare with the baseline; add an arm, such as --arm GOGC=400")

// Check refuses a plan that could not give an answer.
func (p *Plan) Check() error {
	leastArms, leastRounds := 2, MinRounds
	if p.Goal != nil {
		leastArms, leastRounds = 1, 1
	}
	switch {
	case len(p.Command) == 0 && len(p.Programs) == 0:
		return errors.New("there is no command to measure; give it after --")
	case len(p.CommonArms()) < leastArms || p.Arms[0].Name != Baseline:
		return ErrNoArm
	case len(p.Arms) > maxArms:
		return fmt.Errorf("%d arms are too many; sweep fewer values, for at most %d", len(p.Arms), maxArms)
	case p.Rounds < leastRounds:
		return fmt.Errorf("too few rounds to conclude anything: %d; "+
			"use at least %d, and about 20 to see a change of 2 or 3%%", p.Rounds, MinRounds)
	case p.Rounds > maxRounds:
		return fmt.Errorf("%d rounds are too many; use at most %d", p.Rounds, maxRounds)
	}
	seen := map[string]bool{}
	for _, a := range p.CommonArms() {
		if seen[a.Name] {
			return fmt.Errorf("two arms are named %q; drop one, or give it another name with name=", a.Name)
		}
		seen[a.Name] = true
	}
	return errors.Join(p.checkSuite(), p.checkGrowth(), p.checkBench())
}

// CheckNew is like Check, and also refuses too many runs. A stored plan that has too many still opens.
func (p *Plan) CheckNew() error {
	if err := p.Check(); err != nil {
		return err
	}
	if p.Runs() > maxRuns {
		return fmt.Errorf("%d arms in %d rounds make %d runs, which is too many; "+
			"use fewer of either, for at most %d runs",
			len(p.Arms), p.Rounds, p.Runs(), maxRuns)
	}
	return nil
}

// Read returns the plan in dir. The error wraps [fs.ErrNotExist] if it has none.
func Read(dir string) (*Plan, error) {
	path := filepath.Join(dir, File)
	text, err := caller.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not an experiment (%s: %w); "+
			"name a folder made by \"leadfoot ab\", or one recording", dir, File, fs.ErrNotExist)
	}
	if err != nil {
		return nil, err
	}
	var p Plan
	err = json.Unmarshal(text, &p)
	if p.Format > Format {
		return nil, fmt.Errorf("%s is in a newer format (%d; this release reads up to %d): upgrade Leadfoot to open it",
			path, p.Format, Format)
	}
	if err == nil {
		err = p.Check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged or is not Leadfoot's (%w); copy it again", path, err)
	}
	strict := json.NewDecoder(bytes.NewReader(text))
	strict.DisallowUnknownFields()
	p.unknown = strict.Decode(new(Plan))
	return &p, nil
}

// CheckKnown refuses to add trials to a stored plan that has a field of a later release. The field may change how
// a trial is to be run.
func (p *Plan) CheckKnown() error {
	if p.unknown != nil {
		return fmt.Errorf("a later release wrote this plan (%w); upgrade Leadfoot to resume it", p.unknown)
	}
	return nil
}
