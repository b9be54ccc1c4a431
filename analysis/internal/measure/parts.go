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
	p := &Parts{Run: r, Doubt: use.Doubt, Coarse: use.During == nil, CPUOn: map[int]float64{}}
	for g := range a.whole.Groups() {
		p.During.Seconds += g.End.Sub(g.Start).Seconds()
	}
	p.Between.Seconds = r.DurationS - p.During.Seconds
	if during := energyDuring(r, p.During.Seconds); during != nil && r.EnergyJ != nil {
		p.During.Joules, p.Between.Joules = *during, *r.EnergyJ-*during
	}
	var room float64
	for _, c := range use.Cycles {
		p.CollectorCPU, room = p.CollectorCPU+c.Collector.Estimate, room+c.Application
		p.CollectorDoubt += c.Collector.High - c.Collector.Low
		p.ClaimedCPU += cmp.Or(c.Unhindered, c.Collector.Estimate)
	}
	all := use.Cores * r.DurationS
	if p.Coarse {
		// The application is taken to work evenly, as far as the collector leaves it room.
		even := max(0, all-p.CollectorCPU) * p.During.Seconds / r.DurationS
		p.During.CPU = p.CollectorCPU + min(even, room)
		p.Between.CPU = max(0, all-p.During.CPU)
		p.Between.Awake = min(p.Between.Seconds, p.Between.CPU)
		return p, nil
	}
	for _, s := range use.During {
		p.During.CPU, p.During.Awake = p.During.CPU+s.CPU, p.During.Awake+s.Awake
	}
	if use.Waited && !use.Untimed && !a.lackedCores(p) {
		p.CollectorCPU, p.CollectorDoubt, p.Doubt = p.ClaimedCPU, 0, ""
	}
	for _, s := range use.Between {
		p.Between.CPU, p.Between.Awake = p.Between.CPU+s.CPU, p.Between.Awake+s.Awake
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
func (a *Analyser) lackedCores(p *Parts) bool {
	const slack = 0.05
	cores := float64(a.whole.File.Header.Board.Cores)
	var marked float64
	for _, c := range a.whole.Cycles {
		if cpuuse.Procs(a.whole, c) > cores {
			return true
		}
		if c.Work != nil {
			marked += (c.Work.Assist + c.Work.Background + c.Work.Idle).Seconds()
		}
	}
	stalled := p.During.Awake < (1-slack)*p.During.Seconds
	return stalled || marked > (1+slack)*p.ClaimedCPU || a.use.OtherCores() > slack*cores
}
