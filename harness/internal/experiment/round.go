package experiment

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"leadfoot/harness/internal/experiment/folder"
	"leadfoot/internal/plan"
	"leadfoot/recording"
)

// Boards share an experiment by whole rounds. A verdict rests on ratios within a round, in which a board's silicon,
// its cooling and its meter's gain cancel.

func (x *experiment) checkRound() error {
	switch {
	case x.Round == 0:
		return nil
	case x.Growth != nil || x.Fresh || x.isLive():
		return errors.New("--round runs a part of a fixed plan, so it does not go with --until, --fail-above or --pid")
	case x.Round < 0 || x.Round > x.Rounds:
		return fmt.Errorf("--round %d is not among the rounds 1 to %d; give every job the same --rounds, "+
			"and number the jobs from 1", x.Round, x.Rounds)
	}
	return nil
}

// runRound makes one round whole, unless the folder has it already.
func (x *experiment) runRound(ctx context.Context) (dir string, err error) {
	// Jobs that write to folders of their own must agree on a seed too.
	seed, err := strconv.ParseUint(x.plan.Masked().Digest(), 16, 32)
	if err != nil {
		return "", err
	}
	store, err := folder.OpenShared(x.Dir, x.plan, 1+seed>>2)
	if err != nil {
		return "", err
	}
	return x.Dir, errors.Join(x.fillRound(ctx, store), store.Close())
}

func (x *experiment) fillRound(ctx context.Context, store *folder.Folder) error {
	if err := x.adopt(store.Plan()); err != nil {
		return err
	}
	trials := slices.DeleteFunc(x.plan.Trials(), func(t plan.Trial) bool { return t.Round != x.Round })
	if whole, err := store.HasRound(trials); whole || err != nil {
		return err
	}
	x.job = recording.Job{Host: x.Host, ID: rand.Text()[:8]}
	progress, review := Progress{Dir: x.Dir, Rounds: x.Rounds, Total: len(trials)}, newReview(nil, x.Prepare != "")
	for _, t := range append(x.warmup(trials, true), trials...) {
		if progress.Round, progress.Arm = t.Round, x.shownArms[t.Arm].Label(); x.Progress != nil {
			x.Progress(progress)
		}
		if err := x.makeTrial(ctx, store, t, review, &progress); err != nil {
			progress.Done = 0
			return fmt.Errorf("%w\nRound %d does not count until this command has run it whole",
				x.stoppedAt(progress, err), x.Round)
		}
	}
	return nil
}
