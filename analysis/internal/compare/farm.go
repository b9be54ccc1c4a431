package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"leadfoot/analysis/internal/result"
	"leadfoot/internal/plan"
	"leadfoot/internal/runtimes"
	"leadfoot/internal/stats"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// With "ab --round", jobs on several boards each run whole rounds of one experiment.

// A farm is what is known of those jobs.
type farm struct {
	// whole has the rounds that need not be run again, and hosts the board of each that a job ran.
	whole map[int]bool
	hosts map[int]string
	// first is the run that all others must be like, and firstFile its file.
	first     *likeness
	firstFile string
	hasBroken bool
}

// A likeness is what must be the same for runs to be pooled.
type likeness struct{ board, kernel, rail, program string }

func likenessOf(h recording.Header, note recording.Trial) *likeness {
	if note.Job.ID == "" {
		return nil
	}
	l := &likeness{board: cmp.Or(h.Board.Name, h.Board.Model), kernel: h.Board.Kernel, program: note.ProgramDigest}
	if h.Meter != nil {
		l.rail = h.Meter.Rail
	}
	return l
}

// addRound takes the stored runs of one round. Those of a round that a job did not finish do not count.
func (e *builder) addRound(trials []plan.Trial, stored []*storedTrial) error {
	var jobs []string
	for i, r := range stored {
		if r.Note.Plan != "" { // A recording that cannot be read has no note.
			jobs = append(jobs, r.Note.Job.ID)
		}
		if err := e.checkAlike(trials[i], r.likeness); err != nil {
			return err
		}
	}
	if len(trials) == 0 {
		return nil
	}
	round := trials[0].Round
	isBroken := e.plan.IsBroken(round, jobs)
	e.farm.whole[round] = !isBroken && len(jobs) == len(e.plan.StageOf(round).Arms)
	for i, r := range stored {
		if job := r.Note.Job; isBroken && r.Note.Plan != "" {
			r, e.farm.hasBroken = leftOut("its round was not run whole by one job"), true
		} else if job.ID != "" {
			e.farm.hosts[round] = job.Host
		}
		e.addStored(trials[i], r)
	}
	return nil
}

// checkAlike refuses to pool a job's run with those of another kind of board, or of another program.
func (e *builder) checkAlike(t plan.Trial, r *likeness) error {
	if r == nil {
		return nil
	}
	f, file := &e.farm, plan.Pattern(t)
	if f.first == nil {
		f.first, f.firstFile = r, file
	}
	unlike := func(what, a, b string) error {
		return fmt.Errorf("the runs cannot be pooled: %s has the %s %q, and %s has %q; "+
			"give each kind of board and each program a folder of its own", f.firstFile, what, a, file, b)
	}
	command := e.plan.CommandOf(e.plan.Arms[t.Arm])
	switch planned := e.plan.Setup[plan.ProgramPrefix+command[runtimes.CodeAt(command)]]; {
	case r.board != f.first.board:
		return unlike("board", f.first.board, r.board)
	case r.kernel != f.first.kernel:
		return unlike("kernel", f.first.kernel, r.kernel)
	case r.rail != f.first.rail:
		return unlike("rail", f.first.rail, r.rail)
	case planned != "" && r.program != "" && r.program != planned:
		f.firstFile = plan.File
		return unlike("program", planned, r.program)
	}
	return nil
}

// compareBoards gives each board's own estimates, and warns if they differ.
func (e *builder) compareBoards() {
	for round := 1; round <= e.Rounds && len(e.farm.hosts) > 0; round++ {
		host, ok := e.farm.hosts[round]
		i := slices.IndexFunc(e.Boards, func(b result.FarmBoard) bool { return b.Host == host })
		if ok && i < 0 {
			e.Boards = append(e.Boards, result.FarmBoard{Host: host, Rounds: []int{round}})
		} else if ok {
			e.Boards[i].Rounds = append(e.Boards[i].Rounds, round)
		}
	}
	slices.SortFunc(e.Boards, func(a, b result.FarmBoard) int { return strings.Compare(a.Host, b.Host) })
	family := len(e.Arms) - 1
	for arm, base := range e.against {
		if arm == base {
			continue
		}
		var groups []stats.Ratios
		for i, b := range e.Boards {
			ratios, _ := e.pairsIn(func(column int) bool { return e.farm.hosts[e.roundOf[column]] == b.Host },
				asRun, base, arm, (*builder).energyMeasure)
			a := result.FarmArm{Name: e.Arms[arm].Name, EnergyChange: e.changeOf(ratios, family)}
			if len(ratios) > 0 {
				a.Estimate = new(math.Expm1(stat.Mean(ratios, nil)))
			}
			e.Boards[i].Arms, groups = append(b.Arms, a), append(groups, ratios)
		}
		if stats.GroupsDiffer(groups, family) {
			e.Warnings = append(e.Warnings, warning.BoardsDiffer.With(fmt.Sprintf("the boards differ in what %s "+
				"changes, so the pooled figure holds only for this mix of them; compare their cooling and their meters",
				e.Arms[arm].Name)))
		}
	}
}

// missingRounds says which rounds a farm has yet to run.
func (e *builder) missingRounds() string {
	var missing []string
	for round := 1; round <= e.Rounds && len(missing) <= 20; round++ {
		if !e.farm.whole[round] {
			missing = append(missing, strconv.Itoa(round))
		}
	}
	if len(missing) > 20 {
		missing[20] = "…"
	}
	return "there is no verdict before the last round; run each of these with --round: " + strings.Join(missing, ",")
}
