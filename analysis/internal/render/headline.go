package render

import (
	"fmt"

	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// headline gives the finding of a run in a sentence, then those that explain it, and last what to try.
func (r *Run) headline() []string {
	run := "this " + r.noun()
	if r.Source == recording.Simulated {
		run = "this simulated " + r.noun()
	}
	c, advice := r.GCCost, result.Advise(r.Run)
	cut := r.isCutShort()
	if cut {
		run = "the first " + figure.Seconds(r.DurationS) + " of " + run
	}
	switch {
	case cut && r.Listed().Count == 0:
		return []string{"The recording stops before any collection, so the cost of GC is not known."}
	case r.DuringGC.DurationS == nil:
		return []string{"Garbage collection was not observed, so its cost is not known."}
	case r.Stretch != nil && c == nil && r.Listed().Count == 0:
		return []string{"No whole collection lies within " + run + ", and the cost of GC is not known."}
	case r.neverCollected():
		sentences := []string{"No garbage collection was seen in " + run + ", so GC cost nothing."}
		if advice.Kind == result.MostlyIdle {
			sentences = append(sentences, r.adviceSentence(advice))
		}
		return sentences
	case c == nil:
		if r.Origin.UnloggedS > 0 || r.Origin.Program.SeenFrom != 0 && r.Stretch == nil {
			run = "the " + figure.Seconds(r.LoggedS()) + " that the log covers"
		}
		return []string{fmt.Sprintf("GC was seen to run for %s of %s.",
			shareText(result.Quotient(r.DuringGC.DurationS, new(r.LoggedS()))), run),
			"Its cost in energy is not known."}
	}
	cost := fmt.Sprintf("%s, %s of %s.", bounded(c.EnergyJ, c.LowJ, c.HighJ), shareText(r.ShareOf(&c.EnergyJ)), run)
	sentences := []string{"Free GC would have saved " + cost, partsSentence(c.WorkJ, c.DelayS, c.DelayJ)}
	if advice.Kind == result.MostlyIdle || advice.Kind == result.Negligible {
		sentences = []string{"GC is negligible: " + cost}
	}
	if r.Origin.Service {
		sentences = append(sentences, dailySentence(c.EnergyJ, r.MeteredS(), nil))
	}
	return append(sentences, r.adviceSentence(advice))
}

// isCutShort reports whether the figures are of a run's first part, because its recording lacks the rest.
func (r *Run) isCutShort() bool { return r.Stretch == nil && warning.Has(r.Warnings, warning.CutShort) }

// neverCollected reports whether a collector was watched throughout, and did not run.
func (r *Run) neverCollected() bool {
	// A cycle that crosses an edge of a stretch is not listed, so only a cost can show it.
	free := r.GCCost == nil && r.Stretch == nil || r.GCCost != nil && r.GCCost.EnergyJ == 0
	return r.DuringGC.DurationS != nil && r.Listed().Count == 0 && r.MissedCycles == 0 && free && !r.isCutShort()
}

func (r *Run) adviceSentence(a result.Advice) string {
	some := figure.Count(a.Cycles, "") + " of " + figure.Count(r.Listed().Count, "cycle")
	if a.Sentence != "" {
		return plaintext.Terminal(a.Sentence)
	}
	switch a.Kind {
	case result.MostlyIdle:
		return "Idle power is " + shareText(r.IdleShare()) + " of the energy, and no GC setting changes that."
	case result.Negligible:
		return "To save energy, look at the program's own work with --profile."
	case result.StopForcing:
		return "The program forced " + some + ": try it without runtime.GC or FreeOSMemory."
	case result.RaiseLimit:
		return "The memory limit started " + some + ": try a higher GOMEMLIMIT."
	case result.AllocateLess:
		if len(r.Allocators) > 0 {
			top := r.Allocators[0]
			return fmt.Sprintf("Try to allocate less in %s, which allocated %s of the bytes.",
				plaintext.Terminal(top.Function), figure.Percent(top.Share))
		}
		return "GOGC or the heap is already high, so allocate less: --allocators shows where."
	}
	limit := "a GOMEMLIMIT"
	if a.GOMEMLIMIT != "" {
		limit = "GOMEMLIMIT=" + plaintext.Terminal(a.GOMEMLIMIT)
	}
	return fmt.Sprintf(`Try GOGC=%d with %s, and check the saving with "leadfoot ab".`, a.GOGC, limit)
}
