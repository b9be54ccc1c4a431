package stacks

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime/gobin"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/perfevent"
	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler"
)

const (
	// period is 997 samples a second, out of step with timers and meters.
	period = time.Second / 997
	// inFlight is how long the kernel may take from stamping a sample to
	// publishing it.
	inFlight = time.Millisecond
)

// An Observer records a program's stacks. It is a [sampler.Observer].
type Observer struct {
	sink     recording.Sink
	file     *gobin.File
	unwinder *unwinder
	set      *perfevent.Set
	pump     *perfevent.Pump
	settled  atomic.Int64

	// pending has the samples not yet written, and spare the storage of stacks
	// that were.
	pending recording.StackSamples
	spare   [][]uint32
	// replaced is when the process ran another executable, or zero.
	replaced recording.Time
}

// Start writes [recording.Profiling], and then [recording.StackSamples] and
// their locations until it is stopped or the process runs another executable.
// It fails for a program that is not Go, and where perf is forbidden.
func Start(t sampler.Target, sink recording.Sink) (*Observer, error) {
	file, err := gobin.OpenProcess(t.PID)
	if err != nil {
		return nil, fmt.Errorf("cannot profile process %d: %w", t.PID, err)
	}
	o := &Observer{sink: sink, file: file}
	if err := o.start(t.PID); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot profile process %d: %w", t.PID, err), file.Close())
	}
	return o, nil
}

func (o *Observer) start(pid int) error {
	if err := o.file.CheckInlining(); err != nil {
		return err
	}
	bias, err := o.file.Bias(pid)
	if err != nil {
		return err
	}
	o.unwinder = newUnwinder(o.file, newLocations(o.file.Symbolizer(), bias, o.sink))
	attr := unix.PerfEventAttr{
		Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_CPU_CLOCK, Sample: uint64(period),
		Bits: unix.PerfBitComm | unix.PerfBitCommExec | unix.PerfBitExcludeCallchainKernel,
	}
	o.unwinder.ask(&attr)
	spec := perfevent.Spec{What: "stack samples", Attrs: []unix.PerfEventAttr{attr}, RingBytes: 256 << 10, Kernel: true}
	o.settled.Store(int64(mono.Now()))
	if o.set, err = perfevent.Open(pid, spec); errors.Is(err, os.ErrPermission) {
		spec.Kernel = false
		o.set, err = perfevent.Open(pid, spec)
	}
	if err != nil {
		return err
	}
	o.sink.Write(recording.Profiling{Period: period, Callers: o.unwinder.hasFramePointers(), Kernel: spec.Kernel})
	o.pump, err = perfevent.StartPump(o.set.Rings, sampler.Interval-inFlight, func() {
		o.flush(mono.Now().Add(-inFlight))
	})
	if err != nil {
		return errors.Join(err, o.set.Close())
	}
	return nil
}

func (o *Observer) flush(until recording.Time) {
	settled := o.Settled()
	for _, ring := range o.set.Rings {
		for r, ok := ring.Next(); ok; r, ok = ring.Next() {
			switch {
			case o.replaced != 0 && r.Time >= o.replaced:
			case r.Type == unix.PERF_RECORD_COMM && r.Misc&unix.PERF_RECORD_MISC_COMM_EXEC != 0:
				o.replaced = r.Time
			case r.Type == unix.PERF_RECORD_SAMPLE:
				o.pending = append(o.pending, recording.StackSample{
					At: max(r.Time, settled), Used: period, CPU: int32(ring.CPU), Thread: r.Thread,
					Stack: o.unwinder.appendStack(o.emptyStack(), r),
				})
			}
		}
	}
	slices.SortFunc(o.pending, func(a, b recording.StackSample) int { return cmp.Compare(a.At, b.At) })
	due := 0
	for limit := min(until, cmp.Or(o.replaced, until)); due < len(o.pending) && o.pending[due].At < limit; due++ {
		o.spare = append(o.spare, o.pending[due].Stack[:0])
	}
	if due > 0 {
		o.sink.Write(o.pending[:due])
	}
	o.pending = slices.Delete(o.pending, 0, due)
	o.settled.Store(int64(max(settled, until)))
}

func (o *Observer) emptyStack() (stack []uint32) {
	if n := len(o.spare); n > 0 {
		stack, o.spare = o.spare[n-1], o.spare[:n-1]
	}
	return stack
}

// Settled returns an instant up to which all samples have been written.
func (o *Observer) Settled() recording.Time { return recording.Time(o.settled.Load()) }

// Stop writes what remains and releases the perf events.
func (o *Observer) Stop() error {
	err := o.pump.Stop()
	o.flush(mono.Now())
	if lost := o.set.Lost(); lost > 0 {
		o.sink.Write(warning.ProfileSamplesLost.With(fmt.Sprintf("The profile lacks %d samples "+
			"that Leadfoot could not read in time; measure on a machine that is otherwise quiet", lost)))
	}
	return errors.Join(err, o.set.Close(), o.file.Close())
}
