package cpuuse

import "leadfoot/analysis/internal/measure/observed"

// SurveyByRuntime judges a whole run without slices, from the runtime's mark times and the kernel's
// coarse accounts.
func (t *Sums) SurveyByRuntime(run *observed.Outline) *Survey {
	v := &Survey{OtherCores: t.others / max(t.seconds, tiny), Granted: 1, Untimed: t.anyUntimed}
	if t.program > 0 && t.seconds > 0 {
		v.Cores = t.program / t.seconds
	} else if run.Exit != nil && run.Exit.Usage != nil {
		v.Cores = run.Exit.Usage.CPU.Seconds() / max(run.Duration().Seconds(), tiny)
	}
	cores := run.File.Header.Board.Cores
	if v.Waited = t.lackedCores(cores); v.Waited {
		v.Granted = min(1, float64(cores)/(float64(t.procs)+v.OtherCores))
	}
	return v
}

func (v *Survey) useByRuntime(run *observed.Run) *Use {
	u := &Use{Survey: v, Cycles: make([]Cycle, len(run.Cycles))}
	// Nothing shows whether threads waited, so the collector may have had half of its time.
	granted := Range{u.Granted / 2, u.Granted, min(1, 1.5*u.Granted)}
	for i, c := range run.Cycles {
		if c.Kind != "" {
			u.Cycles[i] = Cycle{Collector: pauseCPU(run, c)}
			continue
		}
		length := MarkSeconds(c)
		room, mark := Procs(run, c)*length, Exactly(claimed(c))
		if c.Work == nil {
			mark = Range{backgroundShare * room, 2 * backgroundShare * room, room}
		}
		paused := c.End.Sub(c.Start()).Seconds() - length
		u.Cycles[i] = Cycle{
			Collector:   mark.Plus(Exactly(paused)).Times(granted),
			Application: u.Granted * max(0, room-mark.Estimate),
		}
	}
	return u
}
