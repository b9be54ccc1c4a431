package run

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/perfevent"
	"leadfoot/internal/linux/proc"
	"leadfoot/sampler"
	"leadfoot/sampler/gc"
)

// discover calls found for each program with a known runtime that a process or its
// descendants load, until the returned function is called. found may be called again for the
// same one. Tracing would show them sooner, but to trace every thread of a Go
// program lengthens its pauses.
func discover(root proc.Process, found func(pid int)) (stop func() error, err error) {
	check := func(p proc.Process) {
		if gc.HasRuntime(int(p)) {
			found(int(p))
		}
	}
	execs, err := perfevent.Open(int(root), perfevent.Spec{
		What: "records of programs that start", Family: true, RingBytes: 16 << 10,
		Attrs: []unix.PerfEventAttr{{
			Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_DUMMY, Wakeup: 1,
			Bits: unix.PerfBitComm | unix.PerfBitCommExec | unix.PerfBitWatermark,
		}},
	})
	if err != nil {
		return discoverInProc(root, check)
	}
	pump, err := perfevent.StartPump(execs.Rings, time.Hour, func() {
		for _, ring := range execs.Rings {
			for r, ok := ring.Next(); ok; r, ok = ring.Next() {
				if r.Type == unix.PERF_RECORD_COMM && r.Misc&unix.PERF_RECORD_MISC_COMM_EXEC != 0 {
					check(proc.Process(r.PID))
				}
			}
		}
	})
	if err != nil {
		return nil, errors.Join(err, execs.Close())
	}
	return func() error { return errors.Join(pump.Stop(), execs.Close()) }, nil
}

// discoverInProc is for where perf is forbidden. It misses a program that ends
// between two looks.
func discoverInProc(root proc.Process, check func(proc.Process)) (stop func() error, err error) {
	known := map[proc.Process]string{}
	pump, err := perfevent.StartPump(nil, sampler.Interval/2, func() {
		now := map[proc.Process]string{}
		for family := []proc.Process{root}; len(family) > 0; family = family[1:] {
			p := family[0]
			if now[p] = p.Program(); now[p] != known[p] {
				check(p)
			}
			children, _ := p.Children()
			family = append(family, children...)
		}
		known = now
	})
	if err != nil {
		return nil, err
	}
	return pump.Stop, nil
}
