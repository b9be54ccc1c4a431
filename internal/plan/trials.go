package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io/fs"
	"iter"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Trial is one run of one arm.
type Trial struct {
	// Round counts from 1, and Arm is an index into the plan's arms.
	Round, Arm int
	// Seed drives whatever is random in the run.
	Seed uint64
}

// Trials lists the runs in their order: in each round, every arm of its stage once.
func (p *Plan) Trials() (all []Trial) {
	for _, round := range p.eachRound() {
		all = append(all, round...)
	}
	return all
}

// eachRound yields the trials of one round after another, in a slice that it may reuse.
func (p *Plan) eachRound() iter.Seq2[int, []Trial] {
	if p.Format == 1 {
		return p.eachRoundOfFormat1()
	}
	return func(yield func(int, []Trial) bool) {
		for round := 1; round <= p.Rounds; round++ {
			if !yield(round, p.TrialsOf(round)) {
				return
			}
		}
	}
}

// TrialsOf lists the runs of one round of a plan of format 2. Their seeds and their order are part of the format.
// Each seed depends on nothing but the plan's seed, the round and the arm, and a round runs in the order of its
// seeds. So a plan that grows keeps the trials that it had.
func (p *Plan) TrialsOf(round int) (trials []Trial) {
	for _, arm := range p.StageOf(round).Arms {
		hash := sha256.Sum256(fmt.Appendf(nil, "%d %d %d", p.Seed, round, arm))
		trials = append(trials, Trial{round, arm, binary.BigEndian.Uint64(hash[:])})
	}
	slices.SortFunc(trials, func(a, b Trial) int { return cmp.Compare(a.Seed, b.Seed) })
	return trials
}

// eachRoundOfFormat1 draws all seeds and orders from one stream of PCG's raw output.
func (p *Plan) eachRoundOfFormat1() iter.Seq2[int, []Trial] {
	return func(yield func(int, []Trial) bool) {
		trials, random := make([]Trial, len(p.Arms)), rand.NewPCG(p.Seed, 0x726f756e6473)
		for round := 1; round <= p.Rounds; round++ {
			for arm := range trials {
				trials[arm] = Trial{round, arm, random.Uint64()}
				other := random.Uint64() % uint64(arm+1)
				trials[arm], trials[other] = trials[other], trials[arm]
			}
			if !yield(round, trials) {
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
	for round, trials := range p.eachRound() {
		if round > last {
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
	a := p.Arms[t.Arm]
	name := strings.Trim(unsafeInName.ReplaceAllString(a.Program+" "+a.Name, "-"), "-.")
	return fmt.Sprintf("round%03d-arm%02d-%.40s.lfr", t.Round, t.Arm, name)
}

// ReplayPath is like Path for the trial's replay at one of the plan's Waits.
func (p *Plan) ReplayPath(t Trial, wait float64) string {
	return filepath.Join(fmt.Sprintf("wait%.0f", 100*wait), p.Path(t))
}
