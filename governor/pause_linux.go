package governor

import (
	"bytes"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/proc"
	"leadfoot/recording"
)

// The kernel tells only a process's parent that it has stopped, and Ctrl-Z stops
// that parent too. So the governor looks for itself while it holds a limit.
const (
	lookWhileLimiting = 100 * time.Millisecond
	lookWhilePaused   = 20 * time.Millisecond
)

// A pauseWatch tells whether the run is paused. It does not allocate.
type pauseWatch struct {
	program proc.Process
	// These are the stat files of the two main threads, or -1.
	programStat, harnessStat int
	// firstCPU and lastCPU are the program's CPU time at the start and at the last look.
	firstCPU, lastCPU time.Duration
	text              [128]byte
}

func newPauseWatch(program int) *pauseWatch {
	w := &pauseWatch{program: proc.Process(program), programStat: openStat(program),
		harnessStat: openStat(os.Getppid())}
	w.firstCPU, _ = w.program.CPUTime()
	return w
}

// openStat returns -1 for a process that has ended. The file of one thread is
// cheaper to read than that of the process, which sums all threads.
func openStat(pid int) int {
	fd, _ := unix.Open(fmt.Sprintf("/proc/%d/task/%[1]d/stat", pid), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	return fd
}

// state returns a thread's state as proc(5) spells it, and Z if it has ended.
func (w *pauseWatch) state(stat int) byte {
	n, _ := unix.Pread(stat, w.text[:], 0)
	// The state follows a name in brackets, which may itself hold brackets.
	if at := bytes.LastIndexByte(w.text[:max(n, 0)], ')') + 2; at >= 2 && at < n {
		return w.text[at]
	}
	return 'Z'
}

func (w *pauseWatch) paused() bool {
	before := w.lastCPU
	w.lastCPU, _ = w.program.CPUTime()
	// A stopped harness records nothing, and cannot end the run. The program may even run on after Ctrl-Z, if its
	// signal went to the one thread that the harness traces.
	if w.state(w.harnessStat) == 'T' {
		return true
	}
	switch w.state(w.programStat) {
	case 'T':
		return true
	case 't':
		// A tracer also holds the program before it starts, and for moments later on.
		return w.lastCPU == before && w.lastCPU != w.firstCPU
	}
	return false
}

// nextRound returns the first multiple of period after now. The reader of edges
// wakes at such instants already, so a look then needs no timer of its own.
func nextRound(now recording.Time, period time.Duration) recording.Time {
	return now.Add(period - time.Duration(now)%period)
}
