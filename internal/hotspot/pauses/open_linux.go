package pauses

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/hotspot"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
	"leadfoot/recording"
)

// The event sources.
const (
	Watch = "watch"
	Poll  = "poll"
)

// Sources lists the event sources, best first.
var Sources = []string{Watch, Poll}

// ErrStarting says that a JVM has not yet set its collector up. It has not collected either, and makes
// one more thread before it does. A caller that can stop it at each new thread misses nothing.
var ErrStarting = errors.New("the JVM has not yet started")

// Options says how to observe.
type Options struct {
	// Source is one of [Sources]. Any other takes the first of them that works.
	Source string
	// FromStart counts the pauses that the JVM has had so far as missed.
	FromStart bool
	// Edges says that a governor will need edges.
	Edges bool
}

// Open starts observing a process for which [IsJVM] is true. It reports the pauses that start
// from now on. The caller stops the source.
func Open(pid int, o Options, sink recording.Sink) (*Source, error) {
	process := proc.Process(pid)
	thread := findVMThread(pid)
	if thread == 0 {
		return nil, ErrStarting
	}
	j, err := openJVM(pid)
	if err != nil {
		return nil, err
	}
	s := &Source{
		about: recording.Program{PID: pid, Runtime: hotspot.Name, RuntimeVersion: j.version()},
		path:  process.Program(), thread: thread, sink: sink, jvm: j, threads: threads{pid: pid},
	}
	if err := s.chooseFeed(o); err != nil {
		return nil, errors.Join(err, unix.Close(j.fd))
	}
	stop, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("making an eventfd: %w", err), s.release())
	}
	s.stop, s.done = os.NewFile(uintptr(stop), "stop"), make(chan error, 1)

	if o.FromStart {
		s.skipTo(s.feed.begun(), 0)
	}
	s.last, s.paused, s.workedUntil = s.feed.begun(), j.paused(), mono.Now()
	s.settled.Store(int64(s.workedUntil))
	s.threads.update()
	s.threads.take(inPauses)
	s.threads.take(betweenPauses)
	sink.Write(recording.Settings{
		At: mono.Now(), Collector: j.collector,
		MaxHeapBytes: j.maxHeap(slices.Concat(process.Command(), process.Environment())),
	})
	fd, period := s.feed.waitFor()
	go func() { s.done <- s.run(stop, fd, period) }()
	return s, nil
}

// Await returns when a JVM has started or ended, or after a few seconds. It is for a
// caller that cannot stop the JVM.
func Await(pid int) {
	const longest = 10 * time.Second
	for start := mono.Now(); mono.Now().Sub(start) < longest; time.Sleep(pollPeriod) {
		if findVMThread(pid) != 0 || !proc.Process(pid).Running() {
			return
		}
	}
}

func (s *Source) chooseFeed(o Options) (err error) {
	if o.Source != Poll {
		if s.feed, err = newWatchFeed(s.jvm, s.about.PID, s.thread, o.Edges); err == nil {
			s.about.Events = Watch
			return nil
		}
		if o.Source == Watch {
			return fmt.Errorf("the event source watch does not work here: %w (--events auto takes the best that does)",
				err)
		}
		s.about.EventsNote = fmt.Sprintf("not watch (%v)", err)
	}
	s.about.Events = Poll
	s.feed, err = newPollFeed(s.jvm)
	return err
}
