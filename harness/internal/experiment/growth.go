package experiment

import (
	"math"
	"slices"
	"time"

	"leadfoot/analysis"
	"leadfoot/harness/internal/experiment/folder"
	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/internal/plan"
	"leadfoot/recording"
)

// Growth makes an experiment choose its rounds as it goes. The first round has all of the experiment's arms.
type Growth struct {
	Goal plan.Goal
	// Time, unless zero, is how long the experiment may take. Next must keep to it, by the RunsLeft that it is given.
	Time time.Duration
	// Next is asked after each round which arms to run next. It must keep nothing from one call to the next, since
	// a resumed experiment asks it in another process. Its error stops the experiment, which can be resumed.
	Next func(SoFar) (plan.Round, error)
}

// SoFar is what is known of a growing experiment when all its planned runs have been made.
type SoFar struct {
	// Plan has no credentials, and must not be changed.
	Plan    *plan.Plan
	Results *analysis.Experiment
	// Reader gave the Results. It can give the final ones without reading the recordings again.
	Reader *analysis.ExperimentReader
	Board  recording.Board
	// RunTime is the mean time from one run to the next, and RunsLeft is how many more fit into the Time.
	RunTime  time.Duration
	RunsLeft int
}

// A clock adds up the time that an experiment has taken, in this process and in earlier ones. It does not have
// the part of a round that was made before an interruption.
type clock struct {
	began  time.Time
	before time.Duration
	runs   int
}

func newClock(p *plan.Plan) *clock {
	c := &clock{began: time.Now()}
	if g := p.Growth; g != nil {
		c.before, c.runs = time.Duration(g.SpentS*float64(time.Second)), g.Timed
	}
	return c
}

func (c *clock) spent() time.Duration   { return c.before + time.Since(c.began) }
func (c *clock) runTime() time.Duration { return c.spent() / time.Duration(max(c.runs, 1)) }

// runsWithin keeps a little of the time back, for runs that are slower than the mean and for the report.
func (c *clock) runsWithin(limit time.Duration) int {
	if limit == 0 {
		return math.MaxInt32
	}
	return int(max(limit-limit/50-c.spent(), 0) / max(c.runTime(), time.Millisecond))
}

// grow asks for the next round, stores the plan, and returns the new trials. It returns none when the experiment is
// over.
func (x *experiment) grow(store *folder.Folder, c *clock, progress *Progress) ([]plan.Trial, error) {
	p := store.Plan()
	if !p.MayGrow() {
		return nil, nil
	}
	if x.reader == nil {
		x.reader = analysis.NewExperimentReader(x.Dir)
	}
	results, err := x.reader.Read()
	if err != nil {
		return nil, err
	}
	next, err := x.Growth.Next(SoFar{
		Plan: p, Results: results, Reader: x.reader, Board: x.runner.Board(),
		RunTime: c.runTime(), RunsLeft: c.runsWithin(x.Growth.Time),
	})
	if err != nil {
		return nil, err
	}
	if err := p.Grow(next); err != nil {
		return nil, err
	}
	if err := x.adopt(p); err != nil {
		return nil, err
	}
	p.Growth.SpentS, p.Growth.Timed, progress.Note = c.spent().Seconds(), c.runs, next.Note
	if err := store.StorePlan(); err != nil || p.Growth.Stopped {
		return nil, err
	}
	return p.TrialsOf(p.Rounds), nil
}

// adopt gives the plan with credentials what the stored plan has gained, and checks that the new arms can run.
func (x *experiment) adopt(stored *plan.Plan) error {
	known := len(x.plan.Arms)
	x.plan.Arms = slices.Concat(x.plan.Arms, stored.Arms[known:])
	x.plan.Rounds, x.plan.Growth, x.shownArms = stored.Rounds, stored.Growth, stored.Masked().Arms
	if known == len(stored.Arms) {
		return nil
	}
	requests := []trial.Request{x.request(plan.Trial{})}
	for arm := known; arm < len(stored.Arms); arm++ {
		requests = append(requests, x.request(plan.Trial{Arm: arm}))
	}
	_, err := x.runner.Check(requests)
	return err
}
