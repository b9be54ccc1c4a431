package pauses

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/hotspot"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
	"leadfoot/internal/linux/wakeup"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

const (
	// idlePeriod is the longest time between two looks, and the time between looks at the threads.
	idlePeriod = 100 * time.Millisecond
	// storeSlack is allowed between the JVM reading the clock and storing the time.
	storeSlack = 20 * time.Millisecond
)

// A feed is one way of learning about pauses.
type feed interface {
	// begun counts the pauses that had started when the feed was made.
	begun() int64
	// waitFor returns a descriptor that asks for a step, or -1, and the longest wait between steps.
	waitFor() (int, time.Duration)
	// step reads the counters, and returns what has happened since the last step.
	step(*jvm) (news, error)
	// share completes a plan, and returns the descriptors that go with it.
	share(*Plan) []int
	close() error
}

// A pause has the index of its kind in [layout.Kinds].
type pause struct {
	kind       int
	start, end recording.Time
	startError time.Duration
}

type news struct {
	// pauses have ended, in this order.
	pauses []pause
	// finished, if not zero, is the number of the last of them. Any others up to it were missed.
	finished int64
	// lostUntil, if not zero, says that those after them up to this number were missed.
	lostUntil int64
	// underWay is the start of a pause that has not ended, or zero.
	underWay recording.Time
}

// A Source observes one JVM. Its methods may be called from any goroutine.
type Source struct {
	about recording.Program
	path  string
	// thread is the VM thread.
	thread int
	sink   recording.Sink

	settled atomic.Int64
	stop    *os.File
	done    chan error
	stopped sync.Once
	stopErr error

	mu      sync.Mutex
	jvm     *jvm
	feed    feed // nil once the source is stopped
	threads threads
	// last is the number of the latest pause that needs no event, and lastEnd the end of the latest written.
	last    int64
	lastEnd recording.Time
	// paused is the length of the pauses up to last.
	paused time.Duration
	// workedUntil is up to when the work between pauses has been written.
	workedUntil recording.Time
	lost        error
}

// Describe says which JVM this is, and which event source observes it.
func (s *Source) Describe() recording.Program { return s.about }

// Settled returns an instant up to which every pause has been written.
func (s *Source) Settled() recording.Time {
	return cmp.Or(recording.Time(s.settled.Load()), mono.Now())
}

// RuntimeStarted is true, since [Open] takes only a JVM that has.
func (*Source) RuntimeStarted() bool { return true }

// NeedsLastLook is false where the counters outlast the JVM, as they do in their file.
func (s *Source) NeedsLastLook() bool { return s.jvm.Offset != 0 && s.about.Events == Poll }

// Line does nothing. A running JVM's log is not read.
func (*Source) Line(string, recording.Time) {}

// Look reads the counters and the threads now.
func (s *Source) Look() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.step(true)
}

// Lost returns why a process that is still there is no longer observed, or nil.
func (s *Source) Lost() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lost
}

func (s *Source) run(stop, fd int, period time.Duration) error {
	defer wakeup.Promptly()()
	waits := []unix.PollFd{{Fd: int32(stop), Events: unix.POLLIN}, {Fd: int32(fd), Events: unix.POLLIN}}
	for {
		timeout := unix.NsecToTimespec(int64(period))
		if _, err := unix.Ppoll(waits, &timeout, nil); err != nil && !errors.Is(err, unix.EINTR) {
			return fmt.Errorf("waiting for collections: %w", err)
		}
		if waits[0].Revents != 0 {
			return nil
		}
		hungUp := waits[1].Revents&^unix.POLLIN != 0
		if hungUp {
			waits[1].Fd = -1 // The VM thread has ended, and its ring would wake us without pause.
		}
		s.mu.Lock()
		s.step(hungUp)
		s.mu.Unlock()
	}
}

// step writes what has happened. It looks at the threads when that is due, or if told to.
func (s *Source) step(allThreads bool) {
	if s.feed == nil || s.lost != nil {
		return
	}
	now, process := mono.Now(), proc.Process(s.about.PID)
	n, err := s.feed.step(s.jvm)
	if allThreads || now.Sub(s.workedUntil) >= idlePeriod {
		s.writeConcurrent(now)
		if path := process.Program(); path != "" && path != s.path {
			s.lost = fmt.Errorf("process %d replaced itself with %s, whose collections are not seen; "+
				"measure that program directly", process, path)
		}
	}
	s.write(n, err == nil && n.underWay == 0 && n.lostUntil == 0)
	if err != nil && process.Running() {
		s.lost = fmt.Errorf("reading the counters of process %d: %w; leave its file in /tmp alone", process, err)
	}
	if s.lost != nil {
		s.settled.Store(0)
		return
	}
	settled := now.Add(-storeSlack)
	if n.underWay != 0 {
		settled = min(settled, n.underWay)
	}
	s.settled.Store(max(s.settled.Load(), int64(settled)))
}

func (s *Source) writeConcurrent(now recording.Time) {
	s.threads.update()
	if used, _ := s.threads.take(betweenPauses); used.cpu > 0 {
		s.sink.Write(recording.Concurrent{Start: s.workedUntil, End: now, CPU: used.cpu, Waited: used.waited})
	}
	s.workedUntil = now
}

// write numbers the pauses. current says that the counters are as the last of them left them.
func (s *Source) write(n news, current bool) {
	if len(n.pauses) == 0 && n.lostUntil == 0 {
		return
	}
	before := s.last
	if n.finished != 0 {
		// A pause that was under way at our start has been counted already.
		n.pauses = n.pauses[len(n.pauses)-int(max(0, min(n.finished-s.last, int64(len(n.pauses))))):]
	}
	var all time.Duration
	for _, p := range n.pauses {
		all += p.end.Sub(p.start)
	}
	s.skipTo(n.finished-int64(len(n.pauses)), all)
	used, timed := s.threads.take(inPauses)
	timed = timed && current && s.last == before
	for i, p := range n.pauses {
		c := s.cycleOf(p)
		if timed && all > 0 {
			// The VM thread also does other work, but no more than every core can have been busy.
			cores := min(float64(used.cpu)/float64(all), float64(s.threads.count(inPauses)))
			c.CPU = new(time.Duration(cores * float64(c.End-c.Start())))
		}
		if current && i == len(n.pauses)-1 && (c.Kind == hotspot.Young || c.Kind == hotspot.Full) {
			c.Forced, c.After = new(s.jvm.forced()), s.jvm.heap()
		}
		s.sink.Write(c)
	}
	s.paused += all
	s.skipTo(n.lostUntil, 0)
	if current {
		s.paused = s.jvm.paused() // The small errors of the lengths must not add up.
	}
}

// cycleOf keeps the cycles in order and in the past, whatever the counters say.
func (s *Source) cycleOf(p pause) recording.Cycle {
	now := mono.Now()
	start := min(max(p.start, s.lastEnd), now)
	end := start.Add(min(max(p.end.Sub(p.start), 0), now.Sub(start)))
	c := recording.Pause(s.jvm.Kinds[p.kind].Name, start, end)
	s.last, s.lastEnd = s.last+1, end
	c.Number, c.StartError = s.last, p.startError
	return c
}

// skipTo counts the pauses up to a number as missed. They have all of the JVM's total time that
// is not yet accounted for, less that of the later pauses which were seen.
func (s *Source) skipTo(number int64, later time.Duration) {
	if number > s.last {
		length := max(1, s.jvm.paused()-s.paused-later)
		s.sink.Write(recording.Missed{First: s.last + 1, Count: number - s.last, Paused: length})
		s.last, s.paused = number, s.paused+length
	}
}

// Stop writes what remains and releases the JVM. A pause that is still under way is left out.
func (s *Source) Stop() error {
	s.stopped.Do(func() {
		_, err := s.stop.Write([]byte{1, 0, 0, 0, 0, 0, 0, 0})
		err = errors.Join(err, <-s.done, s.stop.Close())
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.step(true); s.lost != nil {
			s.sink.Write(warning.ProgramReplaced.With(fmt.Sprintf("The cycles end early: %v.", s.lost)))
		}
		s.settled.Store(0)
		s.stopErr = errors.Join(err, s.release())
	})
	return s.stopErr
}

func (s *Source) release() error {
	s.threads.close()
	err := errors.Join(s.feed.close(), unix.Close(s.jvm.fd))
	s.feed = nil
	return err
}
