package observed

import (
	"cmp"
	"slices"

	"leadfoot/recording"
)

// A Process is one whose collections were observed.
type Process struct {
	recording.Process
	// Missed counts its cycles that happened and are not in [Run.Cycles].
	Missed int64
}

// Missed counts the cycles of all processes that happened and are not in Cycles.
func (r *Run) Missed() (n int64) {
	for _, p := range r.Processes {
		n += p.Missed
	}
	return n
}

// CycleCounts returns the number of cycles of each process, missed ones included.
func (r *Run) CycleCounts() []int64 {
	counts := make([]int64, len(r.Processes))
	for i, p := range r.Processes {
		counts[i] = p.Missed
	}
	for _, p := range r.ProcessOf {
		counts[p]++
	}
	return counts
}

// MainPID returns the ID of the process with the most cycles, or of the latest of several such.
// It is zero if there is no process.
func (r *Run) MainPID() (pid int) {
	var most int64
	for i, n := range r.CycleCounts() {
		if n >= most {
			pid, most = r.Processes[i].PID, n
		}
	}
	return pid
}

// CyclesOf returns the cycles of the process with the given ID, which do not overlap. Zero
// stands for any process, in a cycle as in pid. The caller must not change the result.
func (r *Run) CyclesOf(pid int) []recording.Cycle {
	other := func(c recording.Cycle) bool { return !SameProcess(c.PID, pid) }
	if !slices.ContainsFunc(r.Cycles, other) {
		return r.Cycles
	}
	return slices.DeleteFunc(slices.Clone(r.Cycles), other)
}

// SameProcess reports whether two IDs can be of one process. An event without an ID comes from a
// recording that has only one process.
func SameProcess(a, b int) bool { return a == b || a == 0 || b == 0 }

// Owner returns the ID of a thread's process, or zero if the recording does not say.
func (r *Run) Owner(thread int32) int { return r.owners[thread] }

func (r *Run) loadProcesses() error {
	processes, processesErr := recording.All[recording.Process](r.File)
	threads, threadsErr := recording.All[recording.Thread](r.File)
	missed, missedErr := recording.All[recording.Missed](r.File)
	if err := cmp.Or(processesErr, threadsErr, missedErr); err != nil {
		return err
	}
	r.owners = make(map[int32]int, len(threads))
	for _, t := range threads {
		r.owners[t.ID] = t.PID
	}
	if len(processes) == 0 && cmp.Or(r.Program.Events, "none") != "none" {
		processes = []recording.Process{{PID: r.Program.PID, Path: r.Program.Path, Runtime: r.Program.Runtime}}
	}
	slices.SortStableFunc(processes, func(a, b recording.Process) int { return cmp.Compare(a.Start, b.Start) })
	byPID := map[int][]int{}
	for i, p := range processes {
		r.Processes, byPID[p.PID] = append(r.Processes, Process{Process: p}), append(byPID[p.PID], i)
	}
	// find returns the latest process with an ID that fits, or else the first with that ID.
	find := func(pid int, fits func(process int) bool) int {
		if pid == 0 && len(r.Processes) > 0 {
			return len(r.Processes) - 1
		}
		if byPID[pid] == nil { // A damaged recording can have lost the process.
			byPID[pid] = []int{len(r.Processes)}
			r.Processes = append(r.Processes, Process{Process: recording.Process{PID: pid}})
		}
		for _, p := range slices.Backward(byPID[pid][1:]) {
			if fits(p) {
				return p
			}
		}
		return byPID[pid][0]
	}
	r.ProcessOf = make([]int, len(r.Cycles))
	for i, c := range r.Cycles {
		r.ProcessOf[i] = find(c.PID, func(p int) bool { return r.Processes[p].Start <= c.End })
	}
	for _, m := range missed {
		p := find(m.PID, func(p int) bool { return !r.hasCycle(p, m.First) })
		r.Processes[p].Missed += m.Count
	}
	for p, n := range r.skippedNumbers() {
		r.Processes[p].Missed = max(r.Processes[p].Missed, n)
	}
	return nil
}

func (r *Run) hasCycle(process int, number int64) bool {
	for i, p := range r.ProcessOf {
		if p == process && r.Cycles[i].Number == number {
			return true
		}
	}
	return false
}

// skippedNumbers counts, for each process, the numbers that are absent between its cycles. That
// also finds cycles that were lost without a note, as with a damaged block.
func (r *Run) skippedNumbers() []int64 {
	skipped, last := make([]int64, len(r.Processes)), make([]*recording.Cycle, len(r.Processes))
	for i, p := range r.ProcessOf {
		if last[p] != nil {
			skipped[p] += max(0, r.Cycles[i].Number-last[p].Number-1)
		}
		last[p] = &r.Cycles[i]
	}
	return skipped
}
