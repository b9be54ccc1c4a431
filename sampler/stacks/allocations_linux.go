package stacks

import (
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/internal/goruntime/gobin"
	"leadfoot/internal/linux/mono"
	"leadfoot/recording"
	"leadfoot/sampler"
)

// An AllocationObserver records from which stacks a program allocates its heap. It is a
// [sampler.Observer].
//
// It has a hardware breakpoint on each of the allocator's two slow paths: one for a new
// span of small objects, and one for a large object. A breakpoint that is hit often is on
// for only a part of the time. Uprobes cannot be switched that quickly, so none is used.
type AllocationObserver struct {
	file *gobin.File
	// stop is an eventfd, or -1.
	stop    int
	paths   []*slowPath
	running sync.WaitGroup
	errs    [2]error
}

// StartAllocations writes [recording.Allocations] and their locations until it is stopped
// or the process runs another executable. It needs a 64-bit Go program, and two free
// hardware breakpoints.
func StartAllocations(t sampler.Target, sink recording.Sink) (*AllocationObserver, error) {
	file, err := gobin.OpenProcess(t.PID)
	if err == nil {
		o := &AllocationObserver{file: file, stop: -1}
		if err = o.start(t.PID, sink); err == nil {
			return o, nil
		}
		err = errors.Join(err, o.release())
	}
	return nil, fmt.Errorf("--allocators cannot sample process %d: %w", t.PID, err)
}

func (o *AllocationObserver) start(pid int, sink recording.Sink) error {
	switch {
	case o.file.PtrSize == 4:
		return errors.New("a 32-bit program has no frame pointers to find callers with; build it with GOARCH=arm64")
	case runtime.GOARCH == "arm":
		return errors.New("a 32-bit leadfoot cannot set breakpoints in a 64-bit program; use the arm64 build")
	}
	allocator, err := gcstate.DecodeAllocator(o.file)
	if err != nil {
		return fmt.Errorf("%w; build the program with Go 1.19 to 1.27 and -pgo=off, or update Leadfoot", err)
	}
	if err := o.file.CheckInlining(); err != nil {
		return err
	}
	bias, err := o.file.Bias(pid)
	if err != nil {
		return err
	}
	if o.stop, err = unix.Eventfd(0, unix.EFD_CLOEXEC); err != nil {
		return fmt.Errorf("making an eventfd: %w", err)
	}
	for _, site := range []uint64{allocator.Refill, allocator.Large} {
		path := &slowPath{
			allocator: &allocator, site: site, stop: o.stop,
			unwinder: newUnwinder(o.file, newLocations(o.file.Symbolizer(), bias, sink)),
			tally:    allocationTally{sink: sink},
		}
		if err := path.open(gcstate.Process{PID: pid, Bias: bias}); err != nil {
			return err
		}
		o.paths = append(o.paths, path)
	}
	sink.Write(recording.Allocations{})
	for i, path := range o.paths {
		o.running.Go(func() { o.errs[i] = path.run() })
	}
	return nil
}

// Settled returns the present, because allocations have no instants to wait for.
func (o *AllocationObserver) Settled() recording.Time { return mono.Now() }

// Stop writes what remains and releases the breakpoints.
func (o *AllocationObserver) Stop() error {
	if _, err := unix.Write(o.stop, binary.NativeEndian.AppendUint64(nil, 1)); err != nil {
		return fmt.Errorf("stopping the sampling of allocations: %w", err)
	}
	o.running.Wait()
	return errors.Join(o.errs[0], o.errs[1], o.release())
}

func (o *AllocationObserver) release() (err error) {
	for _, path := range o.paths {
		err = errors.Join(err, path.set.Close(), path.memory.Close())
	}
	if o.stop >= 0 {
		err = errors.Join(err, unix.Close(o.stop))
	}
	return errors.Join(err, o.file.Close())
}
