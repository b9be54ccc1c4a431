package measure

import (
	"cmp"

	"leadfoot/analysis/internal/measure/cpuuse"
	"leadfoot/analysis/internal/result"
	"leadfoot/recording"
)

// Parts divides a run into its cycles and the time between them, and its CPU time into the
// collector's and the application's. All times are in seconds.
type Parts struct {
	Run *result.Run
	// During and Between add up to the run. Their energy is zero if it cannot be divided.
	During, Between Part
	// CollectorCPU is that of marking and pauses, and lies in During. CollectorDoubt is the distance
	// between its bounds.
	CollectorCPU, CollectorDoubt float64
	// ClaimedCPU is CollectorCPU without any correction for threads that waited for a core.
	ClaimedCPU float64
	// Doubt says why CollectorCPU is only an estimate, if slices were recorded and still it is.
	Doubt string
	// Coarse is set without slices. The CPU time of each part is then only an estimate.
	Coarse bool
	// CPUOn holds the CPU time on each core. It is empty without slices.
	CPUOn map[int]float64
}

// A Part is a share of a run's time.
type Part struct {
	Seconds, Joules, CPU float64
	// Awake is the time in which any of the command's threads ran.
	Awake float64
}

// ReadParts divides the whole run of a recording.
func ReadParts(f *recording.File) (*Parts, error) {
	a, err := Open(f)
	if err != nil {
		return nil, err
	}
	r, err := a.Charge(a.WholeRun(), Full)
	if err != nil {
		return nil, err
	}
	use := a.use
	p := &Parts{Run: r, Doubt: use.Doubt, Coarse: use.Last == 0, CPUOn: map[int]float64{}}
	var sums partSums
	for each, err := range a.parts(recording.Earliest, recording.Latest) {
		if err != nil {
			return nil, err
		}
		p.add(each, &sums)
	}
	p.Between.Seconds = r.DurationS - p.During.Seconds
	if during := energyDuring(r, p.During.Seconds); during != nil && r.EnergyJ != nil {
		p.During.Joules, p.Between.Joules = *during, *r.EnergyJ-*during
	}
	all := use.Cores * r.DurationS
	if p.Coarse {
		// The application is taken to work evenly, as far as the collector leaves it room.
		even := max(0, all-p.CollectorCPU) * p.During.Seconds / r.DurationS
		p.During.CPU = p.CollectorCPU + min(even, sums.room)
		p.Between.CPU = max(0, all-p.During.CPU)
		p.Between.Awake = min(p.Between.Seconds, p.Between.CPU)
		return p, nil
	}
	if use.Waited && !use.Untimed && !a.lackedCores(p, sums) {
		p.CollectorCPU, p.CollectorDoubt, p.Doubt = p.ClaimedCPU, 0, ""
	}
	for batch, err := range recording.Events[recording.Slices](f) {
		if err != nil {
			return nil, err
		}
		for _, s := range batch {
			p.CPUOn[int(s.CPU)] += s.End.Sub(s.Start).Seconds()
		}
	}
	return p, nil
}

// partSums has the sums over the cycles that [Parts] does not keep.
type partSums struct {
	// room is the CPU time of the application while marking, and marked the runtime's mark times.
	room, marked float64
	// procs is the largest GOMAXPROCS.
	procs float64
}

func (p *Parts) add(each *part, sums *partSums) {
	group, use := 0, each.use
	for g := range each.Groups() {
		if each.Owns(g.Start) {
			p.During.Seconds += g.End.Sub(g.Start).Seconds()
		}
		if each.Owns(g.Start) && !p.Coarse {
			p.During.add(use.During[group])
			p.Between.add(use.Between[group])
		}
		group++
	}
	if each.To == recording.Latest && !p.Coarse {
		p.Between.add(use.Between[group])
	}
	for i, end := each.Owned(); i < end; i++ {
		c, cpu := each.Cycles[i], use.Cycles[i]
		p.CollectorCPU, sums.room = p.CollectorCPU+cpu.Collector.Estimate, sums.room+cpu.Application
		p.CollectorDoubt += cpu.Collector.High - cpu.Collector.Low
		p.ClaimedCPU += cmp.Or(cpu.Unhindered, cpu.Collector.Estimate)
		if sums.procs = max(sums.procs, cpuuse.Procs(each.Run, c)); c.Work != nil {
			sums.marked += (c.Work.Assist + c.Work.Background + c.Work.Idle).Seconds()
		}
	}
}

func (p *Part) add(s cpuuse.Stretch) { p.CPU, p.Awake = p.CPU+s.CPU, p.Awake+s.Awake }

// energyDuring returns the energy of all cycles, which took so many seconds, or nil. Where a gap in the readings
// hides a few of them, they are taken to have drawn the mean power of the others.
func energyDuring(r *result.Run, seconds float64) *float64 {
	if r.DuringGC.EnergyJ != nil {
		return r.DuringGC.EnergyJ
	}
	var joules, known float64
	for _, c := range r.Cycles {
		if c.EnergyJ != nil {
			joules, known = joules+*c.EnergyJ, known+c.DurationS
		}
	}
	if known <= seconds/2 {
		return nil
	}
	return new(joules / known * seconds)
}

// lackedCores reports whether anything shows that threads could not have a core during cycles. A program whose
// threads sleep more during cycles looks as if they waited. To correct for that would mix the application's time
// into the collector's, which a comparison of clocks must keep apart.
func (a *Analyser) lackedCores(p *Parts, sums partSums) bool {
	const slack = 0.05
	cores := float64(a.whole.File.Header.Board.Cores)
	stalled := p.During.Awake < (1-slack)*p.During.Seconds
	return sums.procs > cores || stalled || sums.marked > (1+slack)*p.ClaimedCPU || a.use.OtherCores > slack*cores
}
