package cpu

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync"
	"time"

	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
	"leadfoot/recording"
)

// statTick is the unit of /proc/stat, the same on every architecture of ours.
const statTick = 10 * time.Millisecond

// loads turns the kernel's accounts into [recording.Load] events.
type loads struct {
	sink    recording.Sink
	machine *machine

	mu sync.Mutex
	// used has the CPU time of each process at the last reading.
	used map[proc.Process]time.Duration

	// pending has the loads since written, without their Others.
	pending       []recording.Load
	written, last recording.Time
	// owed is program time that the machine's coarser account has yet to show.
	owed time.Duration
}

func newLoads(sink recording.Sink) (*loads, error) {
	now := mono.Now()
	l := &loads{sink: sink, used: map[proc.Process]time.Duration{}, written: now, last: now}
	var err error
	if l.machine, err = openMachine(); err != nil {
		return nil, fmt.Errorf("reading the machine's CPU use: %w", err)
	}
	return l, nil
}

// read ends a load at now.
func (l *loads) read(now recording.Time) {
	if now <= l.last {
		return
	}
	load := recording.Load{Start: l.last, End: now}
	l.mu.Lock()
	defer l.mu.Unlock()
	for p, before := range l.used {
		if used, ok := p.CPUTime(); ok {
			l.used[p], load.Program = max(used, before), load.Program+max(0, used-before)
		} else {
			delete(l.used, p) // Its parent has reaped it.
		}
	}
	l.pending, l.last = append(l.pending, load), now
}

// add counts a process's CPU time from now on. It may be called from any goroutine.
func (l *loads) add(pid int) error {
	used, ok := proc.Process(pid).CPUTime()
	if !ok {
		return fmt.Errorf("reading the CPU clock of process %d: %w", pid, os.ErrProcessDone)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, known := l.used[proc.Process(pid)]; !known {
		l.used[proc.Process(pid)] = used
	}
	return nil
}

// flush spreads others' work evenly over the pending loads, and writes them.
// ofChildren is the program's CPU time that is on none of its clocks.
func (l *loads) flush(ofChildren time.Duration) {
	if len(l.pending) == 0 {
		return
	}
	l.pending[len(l.pending)-1].Program += ofChildren
	span := l.last.Sub(l.written)
	others := l.machine.busy(span) - l.owed
	for _, load := range l.pending {
		others -= load.Program
	}
	// Carrying what rounding explains keeps it from adding up to false work.
	l.owed = min(max(-others, 0), time.Duration(2+l.machine.cpus)*statTick)
	for _, load := range l.pending {
		load.Others = time.Duration(float64(max(others, 0)) * float64(load.End.Sub(load.Start)) / float64(span))
		l.sink.Write(load)
	}
	l.pending, l.written = l.pending[:0], l.last
}

// machine reads /proc/stat. It keeps the file open and parses only the first line.
// prometheus/procfs parses all of it, which at ten reads a second adds a quarter
// of a percent of a core to the recording's own cost.
type machine struct {
	file *os.File
	text []byte
	cpus int
	rest time.Duration
}

func openMachine() (*machine, error) {
	f, err := os.Open("/proc/stat")
	if err != nil {
		return nil, err
	}
	m := &machine{file: f, text: make([]byte, 32<<10)}
	if err := m.read(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return m, nil
}

func (m *machine) read() error {
	n, err := m.file.ReadAt(m.text, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	rest, cpus, err := parseStat(m.text[:n])
	if err == nil {
		m.rest, m.cpus = rest, cpus
	}
	return err
}

// busy returns the CPU time of the whole machine over the span since the last
// call. It is what is left of the span after rest, because a tickless kernel
// times rest exactly and only samples work.
func (m *machine) busy(span time.Duration) time.Duration {
	before := m.rest
	// Some sandboxes show a file of zeros.
	if m.read() != nil || m.rest == 0 {
		return 0
	}
	all := span * time.Duration(m.cpus)
	return min(all, all-(m.rest-before))
}

func (m *machine) close() error { return m.file.Close() }

// parseStat returns the time that all CPUs have spent idle, waiting for I/O or
// held up by a hypervisor, and how many are online.
func parseStat(text []byte) (rest time.Duration, cpus int, err error) {
	const idle, iowait, steal = 4, 5, 8
	line, _, _ := bytes.Cut(text, []byte{'\n'})
	fields := bytes.Fields(line)
	if len(fields) <= steal {
		return 0, 0, fmt.Errorf("/proc/stat starts with %q", line)
	}
	for _, i := range []int{idle, iowait, steal} {
		ticks, err := strconv.ParseInt(string(fields[i]), 10, 64)
		if err != nil {
			return 0, 0, fmt.Errorf("/proc/stat: %w", err)
		}
		rest += time.Duration(ticks) * statTick
	}
	return rest, bytes.Count(text, []byte("\ncpu")), nil
}
