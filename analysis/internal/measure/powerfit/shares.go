package powerfit

import (
	"fmt"
	"time"

	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/recording"
)

// Limits past which the runtime's mark times say too little about CPU time.
const (
	// mostUntimed is the part of marking that may lack mark times.
	mostUntimed = 0.05
	// mostOverrun is by how much mark times may exceed all the CPU time that
	// the program had while marking.
	mostOverrun = 0.10
	// mostCrowded is the part of marking in which other processes may have
	// competed for the cores.
	mostCrowded = 0.25
)

// findShares divides the CPU time of each mark phase between the collector and
// the application. It returns the end of the last slice, or zero if there is
// none, and why the shares cannot be trusted, if they cannot.
func (l *layout) findShares() (last recording.Time, doubt string, err error) {
	cycles := l.run.Cycles
	used := make([]time.Duration, len(cycles))
	first := 0
	for batch, err := range recording.Events[recording.Slices](l.run.File) {
		if err != nil {
			return 0, "", err
		}
		for _, s := range batch {
			last = max(last, s.End)
			for first < len(cycles) && cycles[first].End <= s.Start {
				first++
			}
			for i := first; i < len(cycles) && cycles[i].Start() < s.End; i++ {
				mark := observed.Marking(cycles[i])
				used[i] += max(0, min(s.End, mark.End).Sub(max(s.Start, mark.Start)))
			}
		}
	}

	l.shares = make([]float64, len(cycles))
	var timed, untimed, claimed, granted float64
	procs := 0
	for i, c := range cycles {
		if procs = max(procs, c.Procs); c.Work == nil || c.End > last && l.run.Exit == nil {
			untimed += float64(used[i])
			continue
		}
		work := max(0, c.Work.Assist+c.Work.Background+c.Work.Idle)
		l.shares[i] = min(1, float64(work)/float64(max(1, used[i])))
		timed, claimed, granted = timed+float64(used[i]), claimed+float64(work), granted+float64(min(work, used[i]))
	}
	for i, c := range cycles {
		if c.Work == nil && timed > 0 {
			l.shares[i] = granted / timed
		}
	}

	const wallTime = ", so the runtime's mark times are not CPU time; "
	switch cores := l.run.File.Header.Board.Cores; {
	case untimed > mostUntimed*(timed+untimed):
		doubt = "the runtime's mark times were not recorded; use --events ebpf, or add --with-gctrace"
	case cores > 0 && procs > cores:
		doubt = fmt.Sprintf("GOMAXPROCS is %d on %d cores%slower it", procs, cores, wallTime)
	case claimed > (1+mostOverrun)*granted || l.crowded() > mostCrowded:
		doubt = "threads waited for a core" + wallTime + "stop other work or lower GOMAXPROCS"
	}
	return last, doubt, nil
}

// crowded returns the part of marking in which the machine was nearly full and
// other processes had a good part of it.
func (l *layout) crowded() float64 {
	const nearlyFull, goodPart = 0.9, 0.15
	cores := float64(l.run.File.Header.Board.Cores)
	var crowded, all time.Duration
	loads := l.loads
	for _, c := range l.run.Cycles {
		mark := observed.Marking(c)
		all += mark.End.Sub(mark.Start)
		for len(loads) > 0 && loads[0].End <= mark.Start {
			loads = loads[1:]
		}
		for _, load := range loads {
			if load.Start >= mark.End {
				break
			}
			room := cores * float64(load.End-load.Start)
			full := room > 0 && float64(load.Program+load.Others) > nearlyFull*room
			if full && float64(load.Others) > goodPart*room {
				crowded += min(load.End, mark.End).Sub(max(load.Start, mark.Start))
			}
		}
	}
	return float64(crowded) / float64(max(1, all))
}
