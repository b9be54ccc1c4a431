package cpu

import (
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/perfevent"
	"leadfoot/internal/linux/proc"
	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler"
)

// switches reads perf's context-switch records.
type switches struct {
	process proc.Process
	sink    recording.Sink
	set     *perfevent.Set
	turns   *turns
	lost    bool
	// owners has the process of each thread that was seen, and ended those that have
	// gone since the last flush.
	owners map[int32]int32
	ended  []int32
	// silent has the threads of a running process that have yet to leave a
	// record, as they were when observation began. One of them may have been on
	// a CPU then, and may stay there for minutes.
	silent map[int32]proc.Stat
	// unseen has the CPUs on which a thread may have been running since before
	// observation began. The next record from that CPU shows whether it was.
	unseen map[int]bool
}

func newSwitches(t sampler.Target, sink recording.Sink, open opener) (*switches, error) {
	set, err := open(t.PID, perfevent.Spec{
		What: "context-switch records", Family: true,
		// The stack sampler needs most of the 512 kB a CPU that a user may lock.
		RingBytes: 128 << 10,
		Attrs: []unix.PerfEventAttr{{
			Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_DUMMY,
			// A thread's last turn ends with an exit record, not with a switch.
			Bits: unix.PerfBitContextSwitch | unix.PerfBitTask,
		}},
	})
	if err != nil {
		return nil, err
	}
	cpus := set.Rings[len(set.Rings)-1].CPU + 1
	s := &switches{process: proc.Process(t.PID), sink: sink, set: set, turns: newTurns(mono.Now(), cpus)}
	s.owners = map[int32]int32{}
	if !t.Held {
		s.silent, s.unseen = map[int32]proc.Stat{}, map[int]bool{}
		for _, ring := range set.Rings {
			s.unseen[ring.CPU] = true
		}
		threads, _ := s.process.Threads() // A process that has ended has none.
		for _, tid := range threads {
			if state, ok := s.process.ThreadStat(tid); ok && state.State == 'R' {
				s.silent[int32(tid)] = state
			}
		}
	}
	return s, nil
}

// flush returns the slices that start before until, and how much of their time is
// not the target's own. They are valid until the next call.
func (s *switches) flush(until recording.Time) (batch recording.Slices, ofChildren time.Duration) {
	advanced := s.advanced()
	for _, ring := range s.set.Rings {
		for r, ok := ring.Next(); ok; r, ok = ring.Next() {
			s.apply(ring.CPU, r)
		}
	}
	// A thread that uses CPU time and leaves no record has been running all along.
	for tid, cpu := range advanced {
		if _, silent := s.silent[tid]; silent && cpu < len(s.turns.open) {
			s.noteOwner(tid, int32(s.process))
			s.turns.enter(cpu, tid, s.turns.cut)
			delete(s.silent, tid)
			delete(s.unseen, cpu)
		}
	}
	batch = s.turns.take(until)
	for _, slice := range batch {
		if s.owners[slice.Thread] != int32(s.process) {
			ofChildren += slice.End.Sub(slice.Start)
		}
	}
	for _, thread := range s.ended {
		delete(s.owners, thread)
	}
	s.ended = s.ended[:0]
	return batch, ofChildren
}

func (s *switches) noteOwner(thread, pid int32) {
	if thread > 0 && s.owners[thread] != pid {
		s.owners[thread] = pid
		s.sink.Write(recording.Thread{ID: thread, PID: int(pid)})
	}
}

func (s *switches) apply(cpu int, r perfevent.Record) {
	switch r.Type {
	case unix.PERF_RECORD_SWITCH, unix.PERF_RECORD_EXIT:
		first := s.unseen[cpu] && r.Time > s.turns.cut
		if first {
			delete(s.unseen, cpu)
		}
		delete(s.silent, r.Thread)
		if s.noteOwner(r.Thread, r.PID); r.Type == unix.PERF_RECORD_EXIT {
			s.ended = append(s.ended, r.Thread)
		}
		if r.Type == unix.PERF_RECORD_SWITCH && r.Misc&unix.PERF_RECORD_MISC_SWITCH_OUT == 0 {
			s.turns.enter(cpu, r.Thread, r.Time)
			return
		}
		if first {
			s.turns.enter(cpu, r.Thread, s.turns.cut)
		}
		s.turns.leave(cpu, r.Time)
	case unix.PERF_RECORD_LOST:
		s.turns.forget(cpu)
		delete(s.unseen, cpu)
		if !s.lost {
			s.lost = true
			s.sink.Write(warning.CPUUseLost.With("The program switched threads faster than " +
				"Leadfoot could read, so some of its CPU use is missing; measure on a machine that is otherwise quiet"))
		}
	}
}

// advanced returns the CPU of each silent thread that has used CPU time.
func (s *switches) advanced() map[int32]int {
	if len(s.silent) == 0 {
		return nil
	}
	cpus := map[int32]int{}
	for tid, before := range s.silent {
		now, ok := s.process.ThreadStat(int(tid))
		if ok && now.State == 'R' && now.UserTicks+now.SystemTicks > before.UserTicks+before.SystemTicks {
			cpus[tid] = now.CPU
		}
	}
	return cpus
}
