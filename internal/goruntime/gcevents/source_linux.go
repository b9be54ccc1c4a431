package gcevents

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/internal/goruntime/join"
	"leadfoot/internal/goruntime/trigger"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
	"leadfoot/internal/linux/wakeup"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

const (
	// clockSlack covers the error of our own reading of the clock.
	clockSlack = time.Millisecond
	// storeSlack is allowed between the runtime reading the clock and storing
	// the stamp, where its thread may lose the CPU.
	storeSlack = 20 * time.Millisecond
	// idlePeriod is the longest time between two looks at the program.
	idlePeriod = 100 * time.Millisecond
	// startupPeriod is the time between looks at a program that has just started.
	startupPeriod = 2 * time.Millisecond
)

// A feed is one way of learning about cycles. The source's lock is held during
// every call.
type feed interface {
	// waitFor returns the descriptors that ask for a step, and the longest wait
	// between steps.
	waitFor() ([]int, time.Duration)
	// step calls s.look and writes what has happened to the writer. It returns
	// the start of the earliest cycle that it holds back, or zero.
	step(s *Source) recording.Time
	// share completes a plan, and returns the descriptors that go with it.
	share(*trigger.Plan) []int
	close() error
}

// A Source observes one program. It is a sampler.Observer, and its methods
// may be called from any goroutine.
type Source struct {
	about   recording.Program
	options Options
	sink    recording.Sink
	// joiner is nil without gctrace lines.
	joiner join.Joiner

	settled atomic.Int64
	stop    *os.File
	done    chan error
	stopped sync.Once
	stopErr error

	mu sync.Mutex
	// memory is nil if it cannot be read, and feed is nil with gctrace.
	memory   *gcstate.Memory
	feed     feed
	writer   writer
	snapshot gcstate.Snapshot
	initTime recording.Time
	// settings is the latest reading, and is zero before the first.
	settings recording.Settings
	// gone is set once memory is not read any more.
	gone bool
	lost error
}

// Describe returns the program's ID, version, architecture and digest, and which
// event source observes it.
func (s *Source) Describe() recording.Program { return s.about }

// Progress returns when the program's runtime started, from which gctrace
// counts time, and how many cycles it has finished. It reads them afresh while
// the program runs, and gives the last that it knew afterwards. ok is false if
// they were never read.
func (s *Source) Progress() (initTime recording.Time, cycles int64, ok bool) {
	s.Look()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.initTime, max(s.snapshot.Done(), s.writer.last), s.initTime != 0
}

// Look reads the program's memory now. The caller that holds a program as it
// exits calls it, so that nothing since the last reading is lost.
func (s *Source) Look() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.memory != nil && !s.gone {
		s.step()
		s.readSettings()
	}
}

// NeedsLastLook reports whether the cycles just before an exit are lost without
// a call of [Source.Look].
func (s *Source) NeedsLastLook() bool {
	return s.about.Events != trigger.EBPF && s.about.Events != trigger.Watch
}

// Lost returns why a process that is still there is no longer observed, or nil.
// That happens when it runs another program, for which the caller may stop this
// source and open another.
func (s *Source) Lost() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lost
}

// Settled implements sampler.Observer. It stays at the start of a cycle until
// that has been written.
func (s *Source) Settled() recording.Time {
	settled := cmp.Or(recording.Time(s.settled.Load()), mono.Now())
	if s.joiner != nil {
		settled = min(settled, s.joiner.Advance(mono.Now()))
	}
	return settled
}

// Edges returns what a governor's process needs to wait on this source, which
// must have been opened with [Options.Edges]. The caller closes the feed, or
// gives it to a governor.
func (s *Source) Edges() (*recording.EdgeFeed, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.options.Edges || s.feed == nil {
		return nil, errors.New("the event source is stopped, or was not opened for a governor")
	}
	plan := trigger.Plan{Source: s.about.Events, Process: s.memory.Process, Workers: s.options.Workers}
	var files []*os.File
	for _, fd := range append([]int{s.memory.FD()}, s.feed.share(&plan)...) {
		fd, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			for _, f := range files {
				err = errors.Join(err, f.Close())
			}
			return nil, fmt.Errorf("sharing the event source: %w", err)
		}
		files = append(files, os.NewFile(uintptr(fd), s.about.Events))
	}
	return plan.Feed(files), nil
}

// start begins observing once the feed is in place, so that it sees all of
// every cycle after the one that memory shows now.
func (s *Source) start(t Target) error {
	if s.memory == nil {
		return nil
	}
	if !t.Held {
		if s.look(); s.options.FromStart {
			s.writer.skipTo(s.snapshot.Number())
		}
		s.writer.last, s.writer.since = s.snapshot.Number(), s.snapshot.Stamps[gcstate.SweepTermination]
	}
	stop, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return fmt.Errorf("making an eventfd: %w", err)
	}
	s.stop, s.done = os.NewFile(uintptr(stop), "stop"), make(chan error, 1)
	fds, period := []int{stop}, idlePeriod
	if s.feed != nil {
		var more []int
		more, period = s.feed.waitFor()
		fds = append(fds, more...)
		s.settled.Store(int64(s.snapshot.At.Add(-storeSlack)))
	}
	go func() { s.done <- s.run(fds, period) }()
	return nil
}

// run steps until the first descriptor is readable.
func (s *Source) run(fds []int, period time.Duration) error {
	if s.about.Events == trigger.Poll || s.about.Events == trigger.Watch {
		defer wakeup.Promptly()()
	} else {
		defer wakeup.OnTime()()
	}
	waits := make([]unix.PollFd, len(fds))
	for i, fd := range fds {
		waits[i] = unix.PollFd{Fd: int32(fd), Events: unix.POLLIN}
	}
	for waits[0].Revents == 0 {
		s.mu.Lock()
		s.step()
		if s.snapshot.At.Sub(s.settings.At) >= s.settingsPeriod()/2 {
			s.readSettings()
		}
		timeout := unix.NsecToTimespec(int64(min(period, s.settingsPeriod())))
		limit := &timeout
		if s.gone {
			waits, limit = waits[:1], nil
		}
		s.mu.Unlock()
		if _, err := unix.Ppoll(waits, limit, nil); err != nil && !errors.Is(err, unix.EINTR) {
			return fmt.Errorf("waiting for collections: %w", err)
		}
		for i := range waits {
			if waits[i].Revents&^unix.POLLIN != 0 {
				waits[i].Fd = -1 // A ring that has hung up would wake us without pause.
			}
		}
	}
	return nil
}

// look brings the snapshot up to date, or leaves it and sets gone.
func (s *Source) look() {
	if s.gone {
		return
	}
	var err error
	if s.about.Events == trigger.Poll {
		err = s.memory.Refresh(&s.snapshot)
	} else {
		err = s.memory.Read(&s.snapshot)
	}
	if err == nil && s.initTime == 0 {
		s.initTime, err = s.memory.InitTime()
	}
	if err != nil {
		s.lose(err)
	}
}

// lose notes that the program is out of sight.
func (s *Source) lose(err error) {
	s.gone = true
	if !errors.Is(err, gcstate.ErrGone) {
		s.lost = fmt.Errorf("reading the memory of process %d: %w", s.memory.PID, err)
	} else if path := proc.Process(s.memory.PID).Program(); path != "" {
		s.lost = fmt.Errorf("process %d replaced itself with %s, whose collections are not seen; "+
			"measure that program directly", s.memory.PID, path)
	}
}

func (s *Source) step() {
	if s.feed == nil {
		s.look()
		return
	}
	held := s.feed.step(s)
	if s.gone {
		s.writer.skipTo(s.certainlyDone())
		s.settled.Store(0)
		return
	}
	settled := s.snapshot.At.Add(-storeSlack)
	if s.snapshot.Number() > s.writer.last {
		settled = min(settled, s.snapshot.Stamps[gcstate.SweepTermination])
	}
	if held != 0 {
		settled = min(settled, held)
	}
	s.settled.Store(max(s.settled.Load(), int64(settled)))
}

// certainlyDone returns a number of cycles that have finished and that the feed
// has had its chance to see. The latest cycle's probe may be yet to fire, and
// the runtime's own count is never too high.
func (s *Source) certainlyDone() int64 {
	if s.about.Events == trigger.Poll {
		return s.snapshot.Done() // It has seen all that memory showed.
	}
	return int64(s.snapshot.Cycles) - 1
}

// Stop writes what remains and releases the program. A cycle that is still under
// way is left out. Every gctrace line must have been passed to [Source.Line].
func (s *Source) Stop() error {
	s.stopped.Do(func() {
		s.stopErr = s.stopReading()
		if lost := s.Lost(); lost != nil {
			s.sink.Write(warning.ProgramReplaced.With(fmt.Sprintf("The cycles end early: %v.", lost)))
		}
		if s.joiner != nil {
			s.joiner.Close()
		}
	})
	return s.stopErr
}

func (s *Source) stopReading() (err error) {
	if s.stop != nil {
		_, err = s.stop.Write([]byte{1, 0, 0, 0, 0, 0, 0, 0})
		err = errors.Join(err, <-s.done, s.stop.Close())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.memory != nil && !s.gone {
		s.step()
		if s.gone = true; s.feed != nil {
			s.writer.skipTo(s.certainlyDone())
		}
	}
	s.settled.Store(0)
	return errors.Join(err, s.release())
}

func (s *Source) release() error {
	var err error
	if s.feed != nil {
		err, s.feed = s.feed.close(), nil
	}
	if s.memory != nil {
		err, s.memory = errors.Join(err, s.memory.Close()), nil
	}
	return err
}
