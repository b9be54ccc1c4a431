// Package plan describes an experiment and the folder that holds it: plan.json,
// and a recording for each finished run.
package plan

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"leadfoot/internal/caller"
)

const (
	// File is the plan's name in its folder.
	File = "plan.json"
	// Format is the version of that file.
	Format = 1

	// Baseline is the name of the first arm, which has no settings.
	Baseline = "baseline"

	// Input is the key in a plan's Setup for the digest of standard input.
	Input = "standard input"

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

// A Plan is all that is fixed before an experiment's first run.
type Plan struct {
	Format  int      `json:"format"`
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
	// Timeout, such as "1m30s", is the time after which a run has failed.
	Timeout string `json:"timeout,omitempty"`
	// KeepThrottled counts the runs in which the board was throttled.
	KeepThrottled bool `json:"keep_throttled,omitempty"`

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
}

// An Arm is one way to run the work.
type Arm struct {
	Name   string            `json:"name"`
	Policy string            `json:"policy,omitempty"`
	Env    map[string]string `json:"env,omitempty"`
	// Command, unless empty, stands in for the plan's.
	Command []string `json:"command,omitempty"`
	// Control is the kind of control that the arm is, if any, and ControlOf
	// names the capped arm that it goes with.
	Control   string `json:"control,omitempty"`
	ControlOf string `json:"control_of,omitempty"`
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
	return p.Command
}

// Check refuses a plan that could not give an answer.
func (p *Plan) Check() error {
	switch {
	case len(p.Command) == 0:
		return errors.New("there is no command to measure; give it after --")
	case len(p.Arms) < 2 || p.Arms[0].Name != Baseline:
		return errors.New("there is nothing to compare with the baseline; add an arm, such as --arm GOGC=400")
	case len(p.Arms) > maxArms:
		return fmt.Errorf("%d arms are too many; sweep fewer values, for at most %d", len(p.Arms), maxArms)
	case p.Rounds < MinRounds:
		return fmt.Errorf("too few rounds to conclude anything: %d; use at least %d, and about 20 to see a change of 2 or 3%%", p.Rounds, MinRounds)
	case p.Rounds > maxRounds:
		return fmt.Errorf("%d rounds are too many; use at most %d", p.Rounds, maxRounds)
	}
	seen := map[string]bool{}
	for _, a := range p.Arms {
		if seen[a.Name] {
			return fmt.Errorf("two arms are named %q; drop one, or give it another name with name=", a.Name)
		}
		seen[a.Name] = true
	}
	return nil
}

// CheckSize refuses a new plan with too many runs. A stored one still opens.
func (p *Plan) CheckSize() error {
	if p.Runs() > maxRuns {
		return fmt.Errorf("%d arms in %d rounds make %d runs, which is too many; use fewer of either, for at most %d runs",
			len(p.Arms), p.Rounds, p.Runs(), maxRuns)
	}
	return nil
}

// Runs is the number of runs in all rounds.
func (p *Plan) Runs() int { return len(p.Arms) * p.Rounds }

// ID is a short digest that plans share if their runs belong together.
func (p Plan) ID() string {
	p.Budget = 0
	text, _ := json.Marshal(p) // With the budget gone, nothing in it can fail to encode.
	return fmt.Sprintf("%.4x", sha256.Sum256(text))
}

// Differences names what keeps two plans from having the same ID.
func (p Plan) Differences(q Plan) []string {
	fields := func(p Plan) map[string]json.RawMessage {
		setup, all := p.Setup, map[string]json.RawMessage{}
		p.Budget, p.Setup = 0, nil
		text, _ := json.Marshal(p) // As in ID.
		_ = json.Unmarshal(text, &all)
		for key, value := range setup {
			all[key] = json.RawMessage(value)
		}
		return all
	}
	a, b := fields(p), fields(q)
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return slices.Equal(a[key], b[key]) })
}

// Read returns the plan in dir. The error wraps [fs.ErrNotExist] if it has none.
func Read(dir string) (*Plan, error) {
	path := filepath.Join(dir, File)
	text, err := caller.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not an experiment (%s: %w); name a folder made by \"leadfoot ab\", or one recording", dir, File, fs.ErrNotExist)
	}
	if err != nil {
		return nil, err
	}
	var p Plan
	err = json.Unmarshal(text, &p)
	if p.Format > Format {
		return nil, fmt.Errorf("%s is in a newer format (%d; this release reads up to %d): upgrade Leadfoot to open it", path, p.Format, Format)
	}
	if err == nil {
		err = p.Check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged or is not Leadfoot's (%w); copy it again", path, err)
	}
	return &p, nil
}

// A Trial is one run of one arm.
type Trial struct {
	// Round counts from 1, and Arm is an index into the plan's arms.
	Round, Arm int
	// Seed drives whatever is random in the run.
	Seed uint64
}

// Trials lists the runs in their order: in each round, every arm once.
func (p *Plan) Trials() (all []Trial) {
	for round := range p.eachRound() {
		all = append(all, round...)
	}
	return all
}

// eachRound yields the runs of one round after another, in one slice that it
// reuses. The order is part of the format, so it rests on PCG's raw output alone.
func (p *Plan) eachRound() iter.Seq[[]Trial] {
	return func(yield func([]Trial) bool) {
		trials, random := make([]Trial, len(p.Arms)), rand.NewPCG(p.Seed, 0x726f756e6473)
		for round := 1; round <= p.Rounds; round++ {
			for arm := range trials {
				trials[arm] = Trial{round, arm, random.Uint64()}
				other := random.Uint64() % uint64(arm+1)
				trials[arm], trials[other] = trials[other], trials[arm]
			}
			if !yield(trials) {
				return
			}
		}
	}
}

// Stored lists, in their order, the runs whose recordings are among the files
// of a folder. Its memory grows with those, and not with the plan.
func (p *Plan) Stored(files []fs.DirEntry) (stored []Trial) {
	names, rounds, last := map[string]bool{}, map[int]bool{}, 0
	for _, file := range files {
		digits, _, _ := strings.Cut(strings.TrimPrefix(file.Name(), "round"), "-")
		if round, err := strconv.Atoi(digits); err == nil {
			names[file.Name()], rounds[round], last = true, true, max(last, round)
		}
	}
	for trials := range p.eachRound() {
		if trials[0].Round > last {
			break
		}
		for _, t := range trials {
			if rounds[t.Round] && names[p.Path(t)] {
				stored = append(stored, t)
			}
		}
	}
	return stored
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9.]+`)

// Path returns the name of a trial's recording within the folder. It is safe on
// every file system, whatever the arm is called.
func (p *Plan) Path(t Trial) string {
	name := strings.Trim(unsafeInName.ReplaceAllString(p.Arms[t.Arm].Name, "-"), "-.")
	return fmt.Sprintf("round%03d-arm%02d-%.40s.lfr", t.Round, t.Arm, name)
}

// ReplayPath is like Path for the trial's replay at one of the plan's Waits.
func (p *Plan) ReplayPath(t Trial, wait float64) string {
	return filepath.Join(fmt.Sprintf("wait%.0f", 100*wait), p.Path(t))
}
