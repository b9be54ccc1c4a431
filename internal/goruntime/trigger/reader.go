//go:build linux

package trigger

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
	"leadfoot/recording"
)

// ErrWoken says that a descriptor given to [Reader.WakeOn] is ready.
var ErrWoken = errors.New("woken by another descriptor")

// aliveCheckPeriod is how long a cycle lasts between checks that its program is there.
const aliveCheckPeriod = 100 * time.Millisecond

// A feed is one source's way to the edges.
type feed interface {
	// collect passes what has happened to r.push, without waiting.
	collect(r *Reader)
	close() error
}

// A Reader yields the edges of one program, from the moment it is opened. Each
// CycleStart is followed by one CycleEnd, even if the program ends or is
// replaced first. One goroutine uses it, which wakes sooner if it is not locked
// to a thread.
type Reader struct {
	memory   *gcstate.Memory
	snapshot gcstate.Snapshot
	gone     bool
	feed     feed
	// period is how often the feed must be asked, or zero if it wakes us.
	period time.Duration

	epoll, timer int
	timerAt      recording.Time
	// events has room for every descriptor.
	events []unix.EpollEvent
	// polled owns epoll, and wait calls attempt whenever that is ready.
	polled *os.File
	wait   func() error
	// deadline and failure belong to the call of Next that is under way.
	deadline recording.Time
	failure  error

	queue []recording.Edge
	next  int
	// open is the CycleStart of the cycle under way, or zero.
	open recording.Edge
}

// What an epoll event is about.
const (
	fromFeed = iota
	fromTimer
	fromCaller
)

// Open starts reading. The files are those that came with the plan, in order,
// and remain the caller's to close.
func Open(plan Plan, files []*os.File) (*Reader, error) {
	want, known := map[string]int{EBPF: 2, Watch: 2 + len(plan.RingBytes), Poll: 1}[plan.Source]
	if !known || len(files) != want {
		return nil, fmt.Errorf("cannot take edges from the source %q with %d descriptors", plan.Source, len(files))
	}
	r := &Reader{timer: -1, queue: make([]recording.Edge, 0, 1024)}
	if err := r.start(plan, files); err != nil {
		return nil, errors.Join(fmt.Errorf("waiting on %s: %w", plan.Source, err), r.Close())
	}
	return r, nil
}

func duplicate(f *os.File) (int, error) { return unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0) }

func (r *Reader) start(plan Plan, files []*os.File) error {
	fd, err := duplicate(files[0])
	if err != nil {
		return err
	}
	r.memory = gcstate.AdoptMemory(plan.Process, fd)
	if err := r.openEpoll(); err != nil {
		return err
	}
	if r.timer, err = unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC); err != nil {
		return err
	}
	if err := r.listen(r.timer, fromTimer); err != nil {
		return err
	}
	r.look()
	switch plan.Source {
	case EBPF:
		return r.startBPF(files[1])
	case Watch:
		return r.startWatch(plan, files[1], files[2:])
	}
	r.startPoll()
	return nil
}

// openEpoll has the runtime's poller do the waiting. Waiting in a system call
// would set the runtime's monitor thread polling for a millisecond after each
// edge, at the governor's real-time priority.
func (r *Reader) openEpoll() (err error) {
	if r.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return err
	}
	err = unix.SetNonblock(r.epoll, true)
	r.polled = os.NewFile(uintptr(r.epoll), "epoll")
	conn, connErr := r.polled.SyscallConn()
	attempt := r.attempt
	r.wait = func() error { return conn.Read(attempt) }
	return errors.Join(err, connErr)
}

// listen adds a descriptor to wait on. Our own wake us once for each change:
// a BPF ring is readable while a record is still being written, and a perf ring
// hangs up for good when the program ends.
func (r *Reader) listen(fd int, from int32) error {
	event := unix.EpollEvent{Events: unix.EPOLLIN, Fd: from}
	if from != fromCaller {
		event.Events |= unix.EPOLLET
	}
	r.events = append(r.events, event)
	return unix.EpollCtl(r.epoll, unix.EPOLL_CTL_ADD, fd, &event)
}

// WakeOn makes Next return [ErrWoken] for as long as fd is readable or has hung
// up, as a pipe does when its writer dies.
func (r *Reader) WakeOn(fd int) error { return r.listen(fd, fromCaller) }

// Next waits for an edge. If there is none by the deadline it returns a Tick;
// a zero deadline never comes. It does not allocate.
func (r *Reader) Next(deadline recording.Time) (recording.Edge, error) {
	if r.next == len(r.queue) {
		r.queue, r.next, r.deadline, r.failure = r.queue[:0], 0, deadline, nil
		if err := cmp.Or(r.wait(), r.failure); err != nil {
			return recording.Edge{}, err
		}
	}
	r.next++
	return r.queue[r.next-1], nil
}

// attempt fills the queue or sets failure, or else sets the timer and reports
// false. It asks the feed whatever epoll says, since a perf ring announces its
// records only once, and that may have been to the runtime's poller.
func (r *Reader) attempt(uintptr) (done bool) {
	woken, timedOut := r.ready()
	if timedOut && r.period == 0 {
		r.look()
	}
	r.feed.collect(r)
	now := mono.Now()
	r.endOrphan(now)
	switch {
	case len(r.queue) > 0:
	case woken:
		r.failure = ErrWoken
	case timedOut && r.deadline != 0 && now >= r.deadline:
		r.queue = append(r.queue, r.tick(now))
	default:
		r.failure = r.setTimer(r.alarm(now, r.deadline))
		return r.failure != nil
	}
	return true
}

// endOrphan ends a cycle whose own end will not be reported, because the program
// is gone or a ring overflowed.
func (r *Reader) endOrphan(now recording.Time) {
	end := r.snapshot.Stamps[gcstate.End]
	if r.gone || end >= r.open.At && r.snapshot.At.Sub(end) > aliveCheckPeriod {
		r.push(recording.Edge{Kind: recording.CycleEnd, At: now, Number: r.open.Number})
	}
}

// alarm returns when to stop waiting, or zero for never.
func (r *Reader) alarm(now, deadline recording.Time) recording.Time {
	var at recording.Time
	switch {
	case r.gone:
	case r.period != 0:
		at = now.Add(r.period)
	case r.open.Kind != 0:
		// A round instant saves setting the timer again for each cycle.
		at = now.Add(aliveCheckPeriod - time.Duration(now)%aliveCheckPeriod)
	}
	if at == 0 || deadline != 0 && deadline < at {
		return deadline
	}
	return at
}

func (r *Reader) setTimer(at recording.Time) error {
	if at == 0 || at == r.timerAt {
		return nil
	}
	spec := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(at))}
	if err := unix.TimerfdSettime(r.timer, unix.TFD_TIMER_ABSTIME, &spec, nil); err != nil {
		return fmt.Errorf("setting a timer: %w", err)
	}
	r.timerAt = at
	return nil
}

// ready says which descriptors have something to say, without waiting. It takes
// every event, since the runtime's poller does not announce one twice.
func (r *Reader) ready() (woken, timedOut bool) {
	n, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT,
		uintptr(r.epoll), uintptr(unsafe.Pointer(&r.events[0])), uintptr(len(r.events)), 0, 0, 0)
	if errno != 0 {
		return false, false // It cannot fail for our own descriptor and no timeout.
	}
	for _, event := range r.events[:n] {
		switch event.Fd {
		case fromCaller:
			woken = true
		case fromTimer:
			timedOut, r.timerAt = true, 0
		}
	}
	return woken, timedOut
}

// look reads the program's memory into the snapshot.
func (r *Reader) look() {
	r.gone = r.gone || r.memory.Read(&r.snapshot) != nil
}

func (r *Reader) tick(now recording.Time) recording.Edge {
	if r.period != 0 {
		r.look()
	}
	s := &r.snapshot
	edge := recording.Edge{Kind: recording.Tick, At: now, Number: s.Number(), Procs: s.Procs, Work: s.Work()}
	if r.open.Number > edge.Number {
		// A uprobe announces a cycle a little before the runtime notes it.
		edge.Number, edge.Work = r.open.Number, recording.MarkWork{}
	}
	return edge
}

// push queues an edge, keeping starts and ends paired.
func (r *Reader) push(edge recording.Edge) {
	switch edge.Kind {
	case recording.CycleStart:
		if r.open.Kind != 0 {
			r.push(recording.Edge{Kind: recording.CycleEnd, At: edge.At, Number: r.open.Number})
		}
		edge.CPU, _ = proc.Process(r.memory.PID).CPUTime()
		r.open = edge
	case recording.CycleEnd:
		if r.open.Kind == 0 {
			return
		}
		edge.CPU, _ = proc.Process(r.memory.PID).CPUTime()
		edge.Procs = r.open.Procs
		r.open = recording.Edge{}
	}
	r.queue = append(r.queue, edge)
}

// Close releases the reader's descriptors.
func (r *Reader) Close() error {
	var errs []error
	if r.feed != nil {
		errs = append(errs, r.feed.close())
	}
	if r.memory != nil {
		errs = append(errs, r.memory.Close())
	}
	if r.polled != nil {
		errs = append(errs, r.polled.Close())
	}
	if r.timer >= 0 {
		errs = append(errs, unix.Close(r.timer))
	}
	return errors.Join(errs...)
}
