package plan

import (
	"errors"
	"fmt"
	"slices"
	"sort"
)

// A Goal makes a plan grow. Such a plan begins with one round, and after each round the command that has the goal
// chooses the arms of the next, or stops.
type Goal struct {
	// Command is the command of Leadfoot that chooses the rounds, such as "ab".
	Command string `json:"command"`
	// AnyTime is set if the choice depends on the verdicts. Their intervals must then hold after every round at once.
	AnyTime bool `json:"any_time,omitempty"`
	// Until is a fraction. An arm that has no verdict runs until its change of energy is known that closely.
	Until float64 `json:"until,omitempty"`
	// Limits are those of a tuning.
	Limits []Limit `json:"limits,omitempty"`
	// MostRounds, unless zero, ends the experiment whether or not the goal is reached.
	MostRounds int `json:"most_rounds,omitempty"`
}

// Growth records how a plan with a [Goal] has grown. It is no part of the plan's identity.
type Growth struct {
	// Stages is sorted by round. The first has the arms with which the plan began.
	Stages []Stage `json:"stages"`
	// Stopped is set once no more rounds will be added.
	Stopped bool `json:"stopped,omitempty"`
	// SpentS is the time that Timed runs took, with the warm-up and all that happened between them.
	SpentS float64 `json:"spent_s"`
	Timed  int     `json:"timed"`
}

// A Stage is a row of rounds that have the same arms. It lasts until the next stage.
type Stage struct {
	FirstRound int `json:"first_round"`
	// Arms are indexes into the plan's arms, in rising order.
	Arms    []int  `json:"arms"`
	Purpose string `json:"purpose,omitempty"`
}

// A Round is what a growing plan runs next. One without arms stops the experiment.
type Round struct {
	// Arms are known by their [Arm.Label]. One that the plan lacks is added to it.
	Arms []Arm
	// Purpose is a word for the round, such as "search". It is stored, and is shown with the progress.
	Purpose string
	// Note, unless empty, is a sentence for the user who watches the progress.
	Note string
}

// Grow adds a round to a plan that has a goal, or marks the plan as stopped. It also stops a plan that has become
// as large as a plan may be.
func (p *Plan) Grow(next Round) error {
	if p.Growth == nil {
		p.Growth = &Growth{Stages: []Stage{p.StageOf(1)}}
	}
	isFull := p.Rounds >= maxRounds || p.Rounds == p.Goal.MostRounds || p.Runs()+len(next.Arms) > maxRuns
	if len(next.Arms) == 0 || isFull {
		p.Growth.Stopped = true
		return nil
	}
	stage := Stage{FirstRound: p.Rounds + 1, Purpose: next.Purpose}
	for _, a := range next.Arms {
		i := slices.IndexFunc(p.Arms, func(b Arm) bool { return a.Label() == b.Label() })
		if i < 0 && len(p.Programs) > 0 {
			return fmt.Errorf("the arm %q cannot be added to a suite that has begun", a.Label())
		}
		if i < 0 {
			i, p.Arms = len(p.Arms), append(p.Arms, a)
		}
		stage.Arms = append(stage.Arms, i)
	}
	slices.Sort(stage.Arms)
	stage.Arms = slices.Compact(stage.Arms)
	if last := p.StageOf(p.Rounds); !slices.Equal(last.Arms, stage.Arms) || last.Purpose != stage.Purpose {
		p.Growth.Stages = append(p.Growth.Stages, stage)
	}
	p.Rounds++
	return p.Check()
}

// StageOf returns the stage that has a round. A plan that has not grown has one stage, with all its arms.
func (p *Plan) StageOf(round int) Stage {
	if p.Growth == nil {
		all := make([]int, len(p.Arms))
		for i := range all {
			all[i] = i
		}
		return Stage{FirstRound: 1, Arms: all}
	}
	stages := p.Growth.Stages
	later := sort.Search(len(stages), func(i int) bool { return stages[i].FirstRound > round })
	return stages[max(later-1, 0)]
}

// Runs is the number of runs in all rounds.
func (p *Plan) Runs() (runs int) {
	for last := p.Rounds; last > 0; {
		stage := p.StageOf(last)
		runs, last = runs+len(stage.Arms)*(last+1-stage.FirstRound), stage.FirstRound-1
	}
	return runs
}

// MayGrow reports whether rounds may still be added.
func (p *Plan) MayGrow() bool { return p.Goal != nil && (p.Growth == nil || !p.Growth.Stopped) }

// AnyTime reports whether the plan's intervals must hold after every round at once.
func (p *Plan) AnyTime() bool { return p.Goal != nil && p.Goal.AnyTime }

// Begun returns the plan as it was before it grew.
func (p Plan) Begun() *Plan {
	if p.Growth != nil {
		p.Arms, p.Rounds, p.Growth = slices.Clone(p.Arms[:len(p.Growth.Stages[0].Arms)]), 1, nil
	}
	return &p
}

// checkGrowth holds a stored plan to what [Plan.Grow] makes.
func (p *Plan) checkGrowth() error {
	if p.Growth == nil {
		return nil
	}
	stages := p.Growth.Stages
	if p.Goal == nil || p.Format == 1 || len(stages) == 0 || stages[0].FirstRound != 1 {
		return errBadStages
	}
	round := 0
	for _, s := range stages {
		if s.FirstRound <= round || s.FirstRound > p.Rounds || len(s.Arms) == 0 {
			return errBadStages
		}
		round = s.FirstRound
		for i, arm := range s.Arms {
			if arm < 0 || arm >= len(p.Arms) || i > 0 && arm <= s.Arms[i-1] {
				return errBadStages
			}
		}
	}
	return nil
}

var errBadStages = errors.New("its stages do not fit its arms and rounds")
