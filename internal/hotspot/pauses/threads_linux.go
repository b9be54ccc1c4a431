package pauses

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/proc"
)

// A role says when a thread works for the collector.
type role int

const (
	inPauses role = iota
	betweenPauses
	otherWork
)

// vmThread runs every pause, and writes the counters of all of them.
const vmThread = "VM Thread"

// prefixes has the start of the name of each of the collector's threads.
var prefixes = map[role][]string{
	inPauses: {vmThread, "GC Thread#", "ParGC Thread#"},
	betweenPauses: {
		"G1 Conc#", "G1 Main Marker", "G1 Refine#", "G1 Service", "G1 Young RemSet",
		"ZWorker", "ZDriver", "ZDirector", "ZStat", "ZUncommitter", "ZUnmapper",
	},
}

func roleOf(name string) role {
	for r, some := range prefixes {
		if slices.ContainsFunc(some, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			return r
		}
	}
	return otherWork
}

func threadName(pid, tid int) string {
	name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/comm", pid, tid)) // One that has ended has none.
	return strings.TrimSpace(string(name))
}

// findVMThread returns zero while the JVM is still setting itself up. That thread is made
// after the collector's counters, and before the first collection.
func findVMThread(pid int) int {
	all, _ := proc.Process(pid).Threads()
	for _, tid := range all {
		if threadName(pid, tid) == vmThread {
			return tid
		}
	}
	return 0
}

// threads gives the CPU time of the collector's threads, which run none of the program's code.
type threads struct {
	pid  int
	byID map[int]*thread
}

type thread struct {
	role role
	// looks counts the times that its name was read.
	looks int
	// account is the descriptor of its schedstat file, or -1, and last is what that last said.
	account int
	last    usage
}

// A usage is time on a core, and time spent waiting for one.
type usage struct{ cpu, waited time.Duration }

// update finds the threads that the JVM has made since the last call. A new thread has its maker's name
// until it names itself, and a thread of the collector may make others, so each name is read twice.
func (t *threads) update() {
	all, err := proc.Process(t.pid).Threads()
	if err != nil {
		return
	}
	now := make(map[int]*thread, len(all))
	for _, tid := range all {
		th := t.byID[tid]
		if th == nil {
			th = &thread{account: -1}
		}
		if delete(t.byID, tid); th.looks < 2 {
			th.role = roleOf(threadName(t.pid, tid))
			th.looks++
		}
		if now[tid] = th; th.role != otherWork && th.account < 0 {
			th.account, _ = unix.Open(fmt.Sprintf("/proc/%d/task/%d/schedstat", t.pid, tid),
				unix.O_RDONLY|unix.O_CLOEXEC, 0) // It is -1 for a thread that has ended.
		}
	}
	t.close()
	t.byID = now
}

// take returns what the threads with a role have used since the last call. It reports false if none
// of them could be read.
func (t *threads) take(r role) (sum usage, known bool) {
	var text [80]byte
	for _, th := range t.byID {
		if th.role != r || th.account < 0 {
			continue
		}
		n, _ := unix.Pread(th.account, text[:], 0)
		var now usage
		if _, err := fmt.Sscan(string(text[:max(n, 0)]), &now.cpu, &now.waited); err == nil {
			sum = usage{sum.cpu + now.cpu - th.last.cpu, sum.waited + now.waited - th.last.waited}
			th.last, known = now, true
		}
	}
	return sum, known
}

func (t *threads) close() {
	for _, th := range t.byID {
		if th.account >= 0 {
			_ = unix.Close(th.account) // It was only read.
		}
	}
	t.byID = nil
}

func (t *threads) count(r role) (n int) {
	for _, th := range t.byID {
		if th.role == r {
			n++
		}
	}
	return n
}
