package pauses

import (
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/perfevent"
	"leadfoot/recording"
)

// A CPU has four watchpoints, and G1 has three kinds of pause. So the start of each kind gets one, and all
// share the fourth. That is on the time of all operations of the VM thread, which it adds to just after a
// pause and before it lets the program go on.
const operationsCounter = "sun.threads.vmOperationTime"

// watched has the address of the start of each kind of pause, or zero, and last that of the operations' time.
type watched [mostKinds + 1]uint64

const (
	// operationEnded is the last index of [watched].
	operationEnded = mostKinds
	sampleBytes    = 40
)

// hit returns the index of the counter whose writing a record tells of, or -1.
func (w *watched) hit(r perfevent.Record) int {
	if r.Type != unix.PERF_RECORD_SAMPLE || len(r.Data) < 8 {
		return -1
	}
	return slices.Index(w[:], binary.LittleEndian.Uint64(r.Data))
}

// A watchFeed gets the time of each pause from hardware watchpoints on the VM thread, however late it looks.
type watchFeed struct {
	set     *perfevent.Set
	watched watched
	// paused is an eventfd, or -1. A perf ring wakes only one reader, so a governor takes
	// the wake-ups and passes the end of each pause on.
	paused int
	// open is the pause under way. Its start is zero if there is none.
	open    pause
	atStart int64
}

func newWatchFeed(j *jvm, pid, thread int, governed bool) (_ *watchFeed, err error) {
	if runtime.GOARCH == "arm" || j.address < 1<<32 {
		return nil, errors.New("watchpoints need a 64-bit JVM and a 64-bit leadfoot")
	}
	f := &watchFeed{paused: -1}
	if f.set, err = f.watch(j, pid, thread, governed); err != nil {
		return nil, err
	}
	if governed {
		if f.paused, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK); err != nil {
			return nil, errors.Join(fmt.Errorf("making an eventfd: %w", err), f.set.Close())
		}
	}
	_, s, _, err := f.drain(j)
	if err != nil {
		return nil, errors.Join(err, f.close())
	}
	f.open, f.atStart = pause{}, s.begun()
	return f, nil
}

func (f *watchFeed) watch(j *jvm, pid, thread int, wakeAtStart bool) (*perfevent.Set, error) {
	operations := j.table.Ints[operationsCounter]
	if operations == 0 {
		return nil, errors.New("this JVM lacks the counter " + operationsCounter)
	}
	f.watched[operationEnded] = j.address + uint64(operations)
	for i, k := range j.Kinds {
		if k.Name != "" {
			f.watched[i] = j.address + uint64(k.Entry)
		}
	}
	spec := perfevent.Spec{What: "hardware watchpoints", RingBytes: 128 << 10}
	for i, address := range f.watched {
		attr := perfevent.Watchpoint(address)
		if wakeAtStart || i == operationEnded {
			attr.Wakeup = 1
		}
		if address != 0 {
			spec.Attrs = append(spec.Attrs, attr)
		}
	}
	return perfevent.OpenThread(pid, thread, spec)
}

func (f *watchFeed) begun() int64 { return f.atStart }

// drain returns the pauses that have ended, and the counters as the last of them left them. lost says
// that the ring was full, so that later pauses are missing.
func (f *watchFeed) drain(j *jvm) (ended []pause, s snapshot, lost bool, err error) {
	ring := f.set.Rings[0]
	// The kernel says that it dropped records only with the next that fits, which is too late.
	room := ring.Bytes()/sampleBytes - 2
	for looked := false; ; looked = true {
		before := room
		for r, ok := ring.Next(); ok; r, ok = ring.Next() {
			hit := f.watched.hit(r)
			if room--; hit < 0 || room < 0 {
				continue
			}
			// One operation can hold several pauses, such as a full one after a young one that failed.
			if f.open.start != 0 {
				f.open.end = r.Time
				ended, f.open = append(ended, f.open), pause{}
			}
			if hit != operationEnded {
				f.open = pause{kind: hit, start: r.Time}
			}
		}
		if looked && room == before || err != nil {
			return ended, s, room < 0, err
		}
		s, err = j.read()
	}
}

func (f *watchFeed) step(j *jvm) (news, error) {
	if f.paused >= 0 {
		var count [8]byte
		_, _ = unix.Read(f.paused, count[:]) // It fails only if nobody has written.
	}
	ended, s, lost, err := f.drain(j)
	n := news{pauses: ended, underWay: f.open.start}
	switch {
	case err != nil:
	case lost:
		f.open, n.underWay, n.lostUntil = pause{}, 0, s.begun()
	default:
		f.trim(ended, s)
	}
	return n, err
}

// trim gives the latest pause of each kind the JVM's own length. The others keep the time that the JVM takes to
// finish the operation. That is microseconds, unless a thread that the pause woke takes the VM thread's core.
func (f *watchFeed) trim(ended []pause, s snapshot) {
	var overwritten [mostKinds]bool
	overwritten[f.open.kind] = f.open.start != 0
	for i := range slices.Backward(ended) {
		p := &ended[i]
		if t := s[p.kind]; !overwritten[p.kind] && !t.underWay() {
			p.end = min(p.end, p.start+recording.Time(t.exit-t.entry))
		}
		overwritten[p.kind] = true
	}
}

func (f *watchFeed) waitFor() (int, time.Duration) {
	if f.paused >= 0 {
		return f.paused, idlePeriod
	}
	return f.set.Rings[0].FD(), idlePeriod
}

func (f *watchFeed) share(p *Plan) []int {
	ring := f.set.Rings[0]
	p.Watched, p.RingBytes = f.watched, ring.Bytes()
	return []int{ring.FD(), f.paused}
}

func (f *watchFeed) close() error {
	err := f.set.Close()
	if f.paused >= 0 {
		err = errors.Join(err, unix.Close(f.paused))
	}
	return err
}
