package cpuuse

import (
	"fmt"

	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/recording"
)

// A Survey is what is known of the CPU use of a whole run.
type Survey struct {
	// Last is the end of the last slice, or zero without slices.
	Last recording.Time
	// Cores is the mean number of cores that the command kept busy, or zero if that is not known.
	// OtherCores is the same for other processes.
	Cores, OtherCores float64
	// Granted is the part of the time in which a thread that wanted a core had one.
	Granted float64
	// Untimed is set if the runtime's mark times are missing, and Waited if they are not CPU time.
	Untimed, Waited bool
	// Shortfall is the CPU time that threads may have waited for while marking, as a part of what they
	// had. The collector's times may be too high by as much. It is zero if they were reduced.
	Shortfall float64
	// Doubt says why the collector's CPU time is only an estimate, and what would help.
	Doubt string
}

// Sums adds up the parts of a run. Times are in seconds, unless their type says otherwise.
type Sums struct {
	last  recording.Time
	cores float64
	// These sum the loads.
	seconds, program, others float64

	// procs is the largest GOMAXPROCS, and anyUntimed says whether a cycle lacks mark times.
	procs      int
	anyUntimed bool
	// crowded is the time of marking in which other processes competed for the cores.
	marking, crowded recording.Time
	// had is the CPU time of processes while they marked, and mostWanted the most that they can have wanted.
	had, mostWanted float64
	// timed and untimed divide had by whether a cycle has mark times. The rest are for those that have:
	// the mark times, the part of them that fits in the CPU time, and the time that was probably wanted.
	timed, untimed, asked, granted, wanted float64
	// paused sums the cycles that are one pause.
	paused Stretch
}

// Add takes the next part.
func (t *Sums) Add(run *observed.Run, seen *Seen) {
	t.last, t.cores = max(t.last, seen.last), t.cores+seen.cores
	for _, l := range run.Loads {
		if run.Owns(l.Start) {
			t.seconds += l.End.Sub(l.Start).Seconds()
			t.program, t.others = t.program+l.Program.Seconds(), t.others+l.Others.Seconds()
		}
	}
	t.addPauses(run, seen)
	from, to := run.Owned()
	t.addCrowding(run, run.Cycles[from:to])
	for i := from; i < to; i++ {
		c, s := run.Cycles[i], &seen.cycles[i]
		most := s.wanted(c, Procs(run, c))
		t.procs, t.anyUntimed = max(t.procs, c.Procs), t.anyUntimed || c.Work == nil && c.CPU == nil
		t.had, t.mostWanted = t.had+s.used, t.mostWanted+most
		if c.Work == nil || c.End > seen.last && run.Exit == nil {
			t.untimed += s.used
			continue
		}
		t.timed, t.asked, t.granted = t.timed+s.used, t.asked+claimed(c), t.granted+min(claimed(c), s.used)
		// A thread that is absent may only be asleep. It counts as waiting as far as the application
		// had less than between cycles, or nothing ran at all, which marking never chooses.
		length := MarkSeconds(c)
		asUsual := claimed(c) - c.Work.Assist.Seconds() + s.coresAround*length
		t.wanted += max(s.used+length-s.awake, min(asUsual, most))
	}
}

// addCrowding finds the marking in which the machine was nearly full and other processes had a good part of it.
func (t *Sums) addCrowding(run *observed.Run, cycles []recording.Cycle) {
	const nearlyFull, goodPart = 0.9, 0.15
	cores, loads := float64(run.File.Header.Board.Cores), run.Loads
	for _, c := range cycles {
		mark := observed.Marking(c)
		t.marking += mark.End - mark.Start
		for len(loads) > 0 && loads[0].End <= c.Start() {
			loads = loads[1:]
		}
		for _, load := range loads {
			if load.Start >= mark.End {
				break
			}
			room := cores * float64(load.End-load.Start)
			full := room > 0 && float64(load.Program+load.Others) > nearlyFull*room
			if full && float64(load.Others) > goodPart*room {
				t.crowded += max(0, min(load.End, mark.End)-max(load.Start, mark.Start))
			}
		}
	}
}

// lackedCores reports whether the program had more threads than the board has cores, or had to share them.
func (t *Sums) lackedCores(cores int) bool {
	return cores > 0 && t.procs > cores || float64(t.crowded)/float64(max(1, t.marking)) > mostCrowded
}

// Survey judges the whole run by its slices, or else as [Sums.SurveyByRuntime] does.
func (t *Sums) Survey(run *observed.Outline) *Survey {
	if t.last == 0 {
		return t.SurveyByRuntime(run)
	}
	v := &Survey{Last: t.last, Cores: t.cores, OtherCores: t.others / max(t.seconds, tiny)}
	v.Granted = t.grantedInPauses()
	cores := run.File.Header.Board.Cores
	shortfall := max(0, t.wanted-t.timed) / max(t.timed, tiny)
	overrun := t.asked > (1+mostOverrun)*t.granted || shortfall > mostShortfall
	v.Untimed, v.Waited = t.untimed > mostUntimed*(t.timed+t.untimed), overrun || t.lackedCores(cores)
	if !v.Waited {
		v.Shortfall = shortfall
	} else if t.had > 0 {
		v.Granted = t.had / t.mostWanted
	}
	const wallTime = ", so the runtime's mark times are not CPU time; "
	switch {
	case v.Untimed:
		v.Doubt = "too many cycles lack the runtime's mark times; pass --events ebpf, which then observes every process"
	case cores > 0 && t.procs > cores:
		v.Doubt = fmt.Sprintf("GOMAXPROCS is %d on %d cores%slower it", t.procs, cores, wallTime)
	case v.Waited:
		v.Doubt = "threads waited for a core" + wallTime + "stop other work or lower GOMAXPROCS"
	}
	return v
}
