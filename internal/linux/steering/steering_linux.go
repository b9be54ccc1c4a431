// Package steering moves a program's threads to one frequency domain and back.
package steering

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/proc"
)

// Affinities says where a program's threads belong. Whether one has been moved is
// read from its affinity alone, so any process that has the Affinities can put it back.
type Affinities struct {
	PID int `json:"pid"`
	// Started tells the program from a later one with the same PID.
	Started uint64 `json:"started"`
	// Domain lists the CPUs that threads are moved to.
	Domain []int `json:"domain"`
	// Homes holds each thread's own CPUs. Threads born later belong with PID.
	Homes map[int][]int `json:"homes"`
}

// Note notes the affinities of a program whose threads are to be moved.
func Note(pid int, domain []int) (*Affinities, error) {
	threads, err := proc.Process(pid).Threads()
	if err != nil {
		return nil, err
	}
	a := &Affinities{PID: pid, Started: started(pid), Domain: domain, Homes: map[int][]int{}}
	for _, tid := range threads {
		var set unix.CPUSet
		if unix.SchedGetaffinity(tid, &set) != nil {
			continue // The thread has ended.
		}
		for cpu := 0; len(a.Homes[tid]) < set.Count(); cpu++ {
			if set.IsSet(cpu) {
				a.Homes[tid] = append(a.Homes[tid], cpu)
			}
		}
	}
	if away := a.place(pid).away; away.Count() == 0 {
		return nil, fmt.Errorf("the program may run only on CPUs %v, and none is among the domain's %v; "+
			"widen its affinity, or choose another with domains=", a.Homes[pid], domain)
	}
	return a, nil
}

// started returns a process's start time in ticks, or zero if it is gone.
func started(pid int) uint64 {
	s, _ := proc.Process(pid).Stat()
	return s.StartTicks
}

type place struct{ home, away unix.CPUSet }

func (a *Affinities) place(tid int) *place {
	var at place
	for _, cpu := range a.Homes[tid] {
		at.home.Set(cpu)
	}
	for _, cpu := range a.Domain {
		if at.home.IsSet(cpu) {
			at.away.Set(cpu)
		}
	}
	return &at
}

// Restore puts every thread back. A program that has ended needs nothing.
func (a *Affinities) Restore() error {
	if started(a.PID) != a.Started {
		return nil
	}
	m, err := Open(a)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	// A thread that is being born has inherited the old mask and is not yet listed.
	const birth = 20 * time.Millisecond
	err = m.AllHome()
	time.Sleep(birth)
	if err := errors.Join(err, m.AllHome(), m.Close()); err != nil {
		return fmt.Errorf("restoring the affinities of process %d: %w", a.PID, err)
	}
	return nil
}

// A Mover moves the threads, without allocating. It leaves a thread alone
// once the program has given it another affinity.
type Mover struct {
	pid     int
	places  map[int]*place
	tasks   int
	entries [4096]byte
}

// Open prepares to move threads. The caller closes the mover.
func Open(a *Affinities) (*Mover, error) {
	m := &Mover{pid: a.PID, places: map[int]*place{a.PID: a.place(a.PID)}}
	for tid := range a.Homes {
		m.places[tid] = a.place(tid)
	}
	var err error
	m.tasks, err = unix.Open(fmt.Sprintf("/proc/%d/task", a.PID), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("listing the threads of process %d: %w", a.PID, err)
	}
	return m, nil
}

// Move sends a thread to the domain, or else home.
func (m *Mover) Move(tid int, away bool) error {
	at := m.places[tid]
	if at == nil {
		at = m.places[m.pid]
	}
	from, to := &at.away, &at.home
	if away {
		from, to = to, from
	}
	// Signal 0 checks that the number still names one of the program's threads.
	var now unix.CPUSet
	err := unix.Tgkill(m.pid, tid, 0)
	if err == nil {
		err = unix.SchedGetaffinity(tid, &now)
	}
	if err == nil && now == *from && now != *to && to.Count() > 0 {
		err = unix.SchedSetaffinity(tid, to)
	}
	if errors.Is(err, unix.ESRCH) {
		return nil
	}
	return err
}

// AllHome sends every thread home. That takes in the threads that a worker
// started while it was away, which inherited its affinity.
func (m *Mover) AllHome() (failure error) {
	if _, err := unix.Seek(m.tasks, 0, io.SeekStart); err != nil {
		return err
	}
	for {
		n, _ := unix.Getdents(m.tasks, m.entries[:]) // It fails once the program has ended.
		if n <= 0 {
			return failure
		}
		const lengthAt, nameAt = 16, 19 // In a linux_dirent64.
		for rest := m.entries[:n]; len(rest) > 0; rest = rest[binary.NativeEndian.Uint16(rest[lengthAt:]):] {
			tid := 0
			for name := rest[nameAt:]; name[0] >= '0' && name[0] <= '9'; name = name[1:] {
				tid = 10*tid + int(name[0]-'0')
			}
			if tid == 0 {
				continue
			}
			if err := m.Move(tid, false); err != nil {
				failure = err
			}
		}
	}
}

// Close releases the mover, and moves nothing.
func (m *Mover) Close() error { return unix.Close(m.tasks) }
