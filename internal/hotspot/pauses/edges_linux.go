package pauses

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/hotspot"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/perfevent"
	"leadfoot/internal/linux/proc"
	"leadfoot/recording"
)

// A Plan describes the descriptors with which a governor's process waits for pauses itself. The first
// reads the counters. With watch there follow a perf ring, and an eventfd that wakes the recorder.
type Plan struct {
	Runtime, Source string
	PID, Thread     int
	Layout          layout
	Watched         watched
	RingBytes       int
}

// Edges returns what [OpenReader] needs. The source must have been opened with [Options.Edges].
// The caller closes the feed, or gives it to a governor.
func (s *Source) Edges() (*recording.EdgeFeed, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.feed == nil {
		return nil, errors.New("the event source is stopped")
	}
	plan := Plan{
		Runtime: hotspot.Name, Source: s.about.Events, PID: s.about.PID, Thread: s.thread, Layout: s.jvm.layout,
	}
	feed := &recording.EdgeFeed{}
	for _, fd := range append([]int{s.jvm.fd}, s.feed.share(&plan)...) {
		fd, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("sharing the event source: %w", err), feed.Close())
		}
		feed.Files = append(feed.Files, os.NewFile(uintptr(fd), s.about.Events))
	}
	feed.Plan, _ = json.Marshal(plan) // It holds only numbers and strings.
	return feed, nil
}

const (
	// edgePollPeriod is about the most by which polling is late for an edge.
	edgePollPeriod = time.Millisecond
	// checkPeriod is how long a pause lasts between checks that it is still under way.
	checkPeriod = 100 * time.Millisecond
)

// A Reader yields the start and the end of each pause, from the moment it is opened. Pauses that follow each
// other without the program running are one. Each start is followed by an end, even if the JVM dies.
type Reader struct {
	plan     Plan
	counters *counters
	// ring is nil with poll. recorder is told of a pause's end once the governor has acted on it.
	ring     *perfevent.Ring
	recorder int
	owed     bool

	// polled is what the runtime's poller waits on, and wait calls attempt whenever that is ready.
	polled *os.File
	wait   func() error
	// interruption is the error that Next gives from now on.
	interruption atomic.Pointer[error]

	// number is that of the latest pause, and paused says that it is under way.
	number int64
	paused bool
	edge   recording.Edge
}

// OpenReader starts reading a feed that came from [Source.Edges]. The files remain the caller's to close.
// The reader lasts as long as its process.
func OpenReader(feed *recording.EdgeFeed) (*Reader, error) {
	r := &Reader{}
	err := json.Unmarshal(feed.Plan, &r.plan)
	if want := map[string]int{Watch: 3, Poll: 1}[r.plan.Source]; err != nil || want == 0 || len(feed.Files) != want {
		return nil, fmt.Errorf("cannot take edges from the source %q with %d descriptors",
			r.plan.Source, len(feed.Files))
	}
	fds := make([]int, len(feed.Files))
	for i, file := range feed.Files {
		if fds[i], err = unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0); err != nil {
			return nil, err
		}
	}
	r.counters = newCounters(r.plan.Layout, fds[0])
	var polled int
	if r.plan.Source == Watch {
		polled, r.recorder = fds[1], fds[2]
		r.ring, err = perfevent.Follow(polled, r.plan.RingBytes, r.plan.PID)
	} else {
		polled, err = unix.Eventfd(0, unix.EFD_CLOEXEC) // Nothing writes to it, so only deadlines end the wait.
	}
	if err = errors.Join(err, unix.SetNonblock(polled, true)); err != nil {
		return nil, fmt.Errorf("waiting on %s: %w", r.plan.Source, err)
	}
	// Waiting in a system call would set the runtime's monitor polling, at the governor's priority.
	r.polled = os.NewFile(uintptr(polled), r.plan.Source)
	conn, err := r.polled.SyscallConn()
	attempt := r.attempt
	r.wait = func() error { return conn.Read(attempt) }
	s, _ := r.counters.read() // A JVM that has ended gives no edges.
	r.number = s.begun()
	return r, err
}

// Interrupt makes Next return err, now and from now on. Any goroutine may call it.
func (r *Reader) Interrupt(err error) {
	r.interruption.Store(&err)
	_ = r.polled.SetReadDeadline(time.Now()) // Next has shown that deadlines work.
}

// Next waits for an edge. If there is none by the deadline it returns a Tick; a zero deadline never comes.
func (r *Reader) Next(deadline recording.Time) (recording.Edge, error) {
	for {
		if err := r.polled.SetReadDeadline(r.alarm(deadline)); err != nil {
			return recording.Edge{}, err
		}
		if err := r.interruption.Load(); err != nil {
			return recording.Edge{}, *err
		}
		if r.wait() == nil || r.attempt(0) || r.endOrphan() {
			return r.edge, nil
		}
		if now := mono.Now(); deadline != 0 && now >= deadline {
			return recording.Edge{Kind: recording.Tick, At: now, Number: r.number}, nil
		}
	}
}

// alarm returns when to stop waiting.
func (r *Reader) alarm(deadline recording.Time) time.Time {
	wait := time.Hour
	if r.ring == nil {
		wait = edgePollPeriod
	} else if r.paused {
		wait = checkPeriod
	}
	if deadline != 0 {
		wait = min(wait, deadline.Sub(mono.Now()))
	}
	return time.Now().Add(wait)
}

// attempt sets the next edge, and reports whether there is one.
func (r *Reader) attempt(uintptr) bool {
	if r.ring == nil {
		s, err := r.counters.read()
		if err != nil || s.underWay() == r.paused || !r.paused && !r.alive() {
			return false
		}
		r.number = s.begun()
		return r.turn(mono.Now())
	}
	if r.owed {
		r.owed = false
		_, _ = unix.Write(r.recorder, []byte{1, 0, 0, 0, 0, 0, 0, 0}) // The recorder also looks by itself.
	}
	r.ring.CatchUp()
	for record, ok := r.ring.Next(); ok; record, ok = r.ring.Next() {
		hit := r.plan.Watched.hit(record)
		starts := hit >= 0 && hit != operationEnded
		if starts {
			r.number++
		}
		if hit >= 0 && starts != r.paused {
			r.owed = r.paused
			return r.turn(record.Time)
		}
	}
	return false
}

// alive sends signal 0, which only checks that the VM thread is there.
func (r *Reader) alive() bool {
	return !errors.Is(unix.Tgkill(r.plan.PID, r.plan.Thread, 0), unix.ESRCH)
}

// endOrphan ends a pause whose own end will not be reported, because the JVM is gone or the ring overflowed.
func (r *Reader) endOrphan() bool {
	if !r.paused {
		return false
	}
	s, err := r.counters.read()
	longOver := !s.underWay() && mono.Now().Sub(r.edge.At) > checkPeriod/2
	over := err != nil || !r.alive() || longOver
	return over && r.turn(mono.Now())
}

// turn starts a pause, or ends the one under way.
func (r *Reader) turn(at recording.Time) bool {
	r.edge = recording.Edge{Kind: recording.CycleEnd, At: at, Number: r.number}
	if r.paused = !r.paused; r.paused {
		r.edge.Kind = recording.CycleStart
	}
	r.edge.CPU, _ = proc.Process(r.plan.PID).CPUTime()
	return true
}
