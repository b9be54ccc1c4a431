package observed

import (
	"cmp"
	"slices"
	"time"

	"leadfoot/recording"
)

// A Process is one whose collections were observed.
type Process struct {
	recording.Process
	// Seen counts its cycles that were recorded, and Missed those that happened and were not.
	Seen, Missed int64
	// seenTime is the length of the former. missedTime is that of the latter, or zero if it is not known.
	seenTime, missedTime time.Duration
}

// MissedLength returns the mean length of the missed cycles in seconds, or zero if it is not known.
func (p Process) MissedLength() float64 { return p.missedTime.Seconds() / float64(max(1, p.Missed)) }

// MissedWeight returns the mean length of the missed cycles over that of the others, or one if it is not known.
func (p Process) MissedWeight() float64 {
	if p.missedTime <= 0 || p.seenTime <= 0 {
		return 1
	}
	return p.MissedLength() / (p.seenTime.Seconds() / float64(p.Seen))
}

// MainPID returns the ID of the process with the most cycles, or of the latest of several such.
// It is zero if there is no process.
func (o *Outline) MainPID() (pid int) {
	var most int64
	for _, p := range o.Processes {
		if n := p.Seen + p.Missed; n >= most {
			pid, most = p.PID, n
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
func (o *Outline) Owner(thread int32) int { return o.owners[thread] }

// loadProcesses returns what counts their cycles.
func (o *Outline) loadProcesses() (*cycleCounter, error) {
	processes, processesErr := recording.All[recording.Process](o.File)
	threads, threadsErr := recording.All[recording.Thread](o.File)
	missed, missedErr := recording.All[recording.Missed](o.File)
	if err := cmp.Or(processesErr, threadsErr, missedErr); err != nil {
		return nil, err
	}
	o.owners = make(map[int32]int, len(threads))
	for _, t := range threads {
		o.owners[t.ID] = t.PID
	}
	if len(processes) == 0 && cmp.Or(o.Program.Events, "none") != "none" {
		processes = []recording.Process{{PID: o.Program.PID, Path: o.Program.Path, Runtime: o.Program.Runtime}}
	}
	slices.SortStableFunc(processes, func(a, b recording.Process) int { return cmp.Compare(a.Start, b.Start) })
	o.byPID = map[int][]int{}
	for i, p := range processes {
		o.Processes, o.byPID[p.PID] = append(o.Processes, Process{Process: p}), append(o.byPID[p.PID], i)
	}
	c := &cycleCounter{outline: o, missed: missed, has: map[numbered]bool{}}
	for _, m := range missed {
		if same := o.byPID[m.PID]; len(same) > 1 {
			for _, p := range same {
				c.has[numbered{p, m.First}] = false
			}
		}
	}
	return c, nil
}

// findProcess returns the latest process with an ID that fits, or else the first with that ID.
func (o *Outline) findProcess(pid int, fits func(process int) bool) int {
	if pid == 0 && len(o.Processes) > 0 {
		return len(o.Processes) - 1
	}
	if o.byPID[pid] == nil { // A damaged recording can have lost the process.
		o.byPID[pid] = []int{len(o.Processes)}
		o.Processes = append(o.Processes, Process{Process: recording.Process{PID: pid}})
	}
	for _, p := range slices.Backward(o.byPID[pid][1:]) {
		if fits(p) {
			return p
		}
	}
	return o.byPID[pid][0]
}

func (o *Outline) processOf(c *recording.Cycle) int {
	return o.findProcess(c.PID, func(p int) bool { return o.Processes[p].Start <= c.End })
}

// A cycleCounter counts the cycles of each process of an outline.
type cycleCounter struct {
	outline *Outline
	counts  Counts
	missed  []recording.Missed
	// has says which of the processes that share an ID were seen to have a cycle that one of them missed.
	has map[numbered]bool
}

type numbered struct {
	process int
	number  int64
}

func (c *cycleCounter) add(cycle *recording.Cycle) {
	key := numbered{c.outline.processOf(cycle), cycle.Number}
	c.counts.Add(key.process, key.number)
	c.outline.Processes[key.process].seenTime += cycle.End.Sub(cycle.Start())
	if _, asked := c.has[key]; asked {
		c.has[key] = true
	}
}

func (c *cycleCounter) finish() {
	o := c.outline
	for _, m := range c.missed {
		p := o.findProcess(m.PID, func(p int) bool { return !c.has[numbered{p, m.First}] })
		o.Processes[p].Missed += m.Count
		o.Processes[p].missedTime += max(0, m.Paused)
	}
	for p, n := range c.counts {
		o.Processes[p].Seen, o.Processes[p].Missed = n.Seen, max(o.Processes[p].Missed, n.Skipped)
	}
}

// Counts has a count for each process, up to the last that had a cycle.
type Counts []Count

// A Count counts the cycles of a process, and the numbers that are absent between them. That also
// finds cycles that were lost without a note, as with a damaged block.
type Count struct {
	Seen, Skipped int64
	last          int64
}

// Add takes the cycles of each process in order.
func (c *Counts) Add(process int, number int64) {
	*c = append(*c, make(Counts, max(0, process+1-len(*c)))...)
	n := &(*c)[process]
	if n.Seen > 0 {
		n.Skipped += max(0, number-n.last-1)
	}
	n.Seen, n.last = n.Seen+1, number
}
