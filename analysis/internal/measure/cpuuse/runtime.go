package cpuuse

import (
	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/recording"
)

// FromRuntime estimates a whole run's CPU use without slices, from the runtime's mark times and the
// kernel's coarse accounts.
func FromRuntime(run *observed.Run) (*Use, error) {
	loads, err := recording.All[recording.Load](run.File)
	if err != nil {
		return nil, err
	}
	u := &Use{Cycles: make([]Cycle, len(run.Cycles)), Loads: loads, Granted: 1}
	var seconds, program float64
	for _, l := range loads {
		seconds, program = seconds+l.End.Sub(l.Start).Seconds(), program+l.Program.Seconds()
	}
	if program > 0 && seconds > 0 {
		u.Cores = program / seconds
	} else if run.Exit != nil && run.Exit.Usage != nil {
		u.Cores = run.Exit.Usage.CPU.Seconds() / max(run.Duration().Seconds(), tiny)
	}
	procs, cores := mostProcs(run), run.File.Header.Board.Cores
	if u.Waited = cores > 0 && procs > cores || crowded(run, loads) > mostCrowded; u.Waited {
		u.Granted = min(1, float64(cores)/(float64(procs)+u.OtherCores()))
	}
	// Nothing shows whether threads waited, so the collector may have had half of its time.
	granted := Range{u.Granted / 2, u.Granted, min(1, 1.5*u.Granted)}
	for i, c := range run.Cycles {
		if c.Kind != "" {
			cpu, known := pauseCPU(run, c)
			u.Cycles[i], u.Untimed = Cycle{Collector: cpu}, u.Untimed || !known
			continue
		}
		length := MarkSeconds(c)
		room, mark := Procs(run, c)*length, Exactly(claimed(c))
		if c.Work == nil {
			u.Untimed, mark = true, Range{backgroundShare * room, 2 * backgroundShare * room, room}
		}
		paused := c.End.Sub(c.Start()).Seconds() - length
		u.Cycles[i] = Cycle{
			Collector:   mark.Plus(Exactly(paused)).Times(granted),
			Application: u.Granted * max(0, room-mark.Estimate),
		}
	}
	return u, nil
}

// OtherCores returns the mean number of cores that other processes kept busy.
func (u *Use) OtherCores() float64 {
	var seconds, others float64
	for _, l := range u.Loads {
		seconds, others = seconds+l.End.Sub(l.Start).Seconds(), others+l.Others.Seconds()
	}
	return others / max(seconds, tiny)
}
