package gcevents

import (
	"time"

	"leadfoot/internal/goruntime/gcprobe"
	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/internal/goruntime/gobin"
	"leadfoot/internal/goruntime/trigger"
	"leadfoot/internal/linux/wakeup"
	"leadfoot/recording"
)

// A bpfFeed gets each cycle whole from the kernel, and so is in no hurry.
type bpfFeed struct {
	probes *gcprobe.Uprobes
	record gcprobe.Record
}

func openBPF(s *Source, file *gobin.File) (feed, error) {
	probes, err := gcprobe.Attach(file, s.memory.Process, gcprobe.Wanted{
		Edges: s.options.Edges, Workers: s.options.Workers,
	})
	if err != nil {
		return nil, err
	}
	return &bpfFeed{probes: probes}, nil
}

func (f *bpfFeed) waitFor() ([]int, time.Duration) { return nil, wakeup.Batched(idlePeriod) }

func (f *bpfFeed) step(s *Source) recording.Time {
	s.look()
	for r := &f.record; f.probes.Records.Next(r); {
		// The start time reads as zero if its page is swapped out.
		if initTime := r.InitTime.Add(-s.memory.Ahead); r.InitTime != 0 && s.initTime == 0 {
			s.initTime = initTime
		} else if r.InitTime != 0 && initTime != s.initTime {
			continue
		}
		if r.Kind == recording.SweepEnd {
			s.writer.sweep(int64(r.Cycles), r.At)
			continue
		}
		r.Shift(s.memory.Ahead)
		d := partial{stamps: [4]recording.Time{r.Stamps[gcstate.SweepTermination]}}
		d.learn(&r.Snapshot)
		s.writer.write(&d)
	}
	return 0
}

func (f *bpfFeed) share(plan *trigger.Plan) []int {
	plan.Sweeps = f.probes.Sweeps
	return []int{f.probes.EdgesFD()}
}

func (f *bpfFeed) close() error { return f.probes.Close() }
