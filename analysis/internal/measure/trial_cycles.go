package measure

import (
	"sort"

	"leadfoot/analysis/internal/measure/mmu"
	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/analysis/internal/result"
)

// UtilisationWindowsS lists the lengths of time for which utilisation is given.
var UtilisationWindowsS = []float64{1e-4, 2e-4, 5e-4, 1e-3, 2e-3, 5e-3, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10}

// Utilisation returns the curve of the run's main process, as far as its windows fit in the run.
func (t *Trial) Utilisation() []result.Utilisation { return t.curve }

// collections sums the cycles of a trial.
type collections struct {
	count                   int64
	paused, longest, volume float64
	// live has each process's live heap. heapUnknown is set by a cycle that lacks the sizes, and
	// volumeKnown by one that adds to the volume.
	live                     map[int]float64
	heapUnknown, volumeKnown bool

	// These are of the main process.
	pauses, marking mmu.Timeline
	workUnknown     bool
}

// readCycles adds the figures of the window's cycles and limits.
func (t *Trial) readCycles() error {
	r, w := t.Figures, t.Figures.Origin.Window
	s := selectionOf(t.whole, w)
	windows := UtilisationWindowsS[:sort.Search(len(UtilisationWindowsS), func(i int) bool {
		return UtilisationWindowsS[i] > r.DurationS
	})]
	c, limited := collections{live: map[int]float64{}}, map[int]float64{}
	for part, err := range t.whole.Parts(s.From, s.EndBy) {
		if err != nil {
			return err
		}
		c.pauses.Forget(windows, r.DurationS)
		c.marking.Forget(windows, r.DurationS)
		run := part.Select(s).Own(w.Start, w.End)
		c.add(run)
		c.addMain(run, w)
		for _, d := range run.File.Header.Board.Domains {
			for _, s := range limitsOf(run, d.ID, run.Limits) {
				limited[d.ID] += s.end.Sub(s.start).Seconds() / r.DurationS
			}
			t.Limited = max(t.Limited, limited[d.ID])
		}
	}
	if r.Events == "none" {
		return nil
	}
	if all := t.whole.Processes; len(all) == 1 {
		c.paused += float64(r.MissedCycles) * all[0].MissedLength()
	}
	t.CycleCount, t.PausedS, t.LongestPauseS = new(float64(c.count+r.MissedCycles)), new(c.paused), new(c.longest)
	if !c.heapUnknown && r.MissedCycles == 0 && (c.count > 1 || c.volumeKnown) {
		t.HeapVolumeMiB2 = new(c.volume)
	}
	for _, window := range windows {
		u := result.Utilisation{WindowS: window, Pauses: c.pauses.Minimum(window, r.DurationS)}
		if !c.workUnknown {
			u.Marking = new(c.marking.Minimum(window, r.DurationS))
		}
		t.curve = append(t.curve, u)
	}
	return nil
}

func (all *collections) add(run *observed.Run) {
	const mib = 1 << 20
	for i, c := range run.Cycles {
		all.count++
		for _, phase := range c.Phases() {
			if length := phase.End.Sub(phase.Start).Seconds(); phase.Stopped {
				all.paused, all.longest = all.paused+length, max(all.longest, length)
			}
		}
		if all.heapUnknown = all.heapUnknown || c.Heap == nil || c.Heap.GoalBytes <= 0; all.heapUnknown {
			continue
		}
		// What was live before a service's first cycle under load is not known.
		if before, known := all.live[run.ProcessOf[i]]; known || c.Number == 1 {
			all.volume += float64(c.Heap.GoalBytes) / mib * max(float64(c.Heap.EndBytes)/mib-before, 0)
			all.volumeKnown = true
		}
		all.live[run.ProcessOf[i]] = float64(c.Heap.LiveBytes) / mib
	}
}

func (all *collections) addMain(run *observed.Run, w result.Window) {
	for _, c := range run.CyclesOf(run.MainPID()) {
		all.workUnknown = all.workUnknown || c.Work == nil || c.Procs <= 0
		for _, phase := range c.Phases() {
			start, end := w.Seconds(phase.Start), w.Seconds(phase.End)
			if phase.Stopped {
				all.pauses.Take(start, end, 1)
				all.marking.Take(start, end, 1)
			} else if !all.workUnknown {
				// Idle workers take only what the program did not want.
				all.marking.Take(start, end, (c.Work.Assist+c.Work.Background).Seconds()/float64(c.Procs)/(end-start))
			}
		}
	}
}
