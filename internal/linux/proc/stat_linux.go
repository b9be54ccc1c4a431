package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
)

// A Stat is what we use of the stat file of a process or a thread.
type Stat struct {
	// State is a letter: R is runnable, S asleep, Z ended but not reaped.
	State byte
	// CPU is where it last ran.
	CPU     int
	Threads int
	// UserTicks and SystemTicks are its CPU time, and StartTicks is when it
	// started, counted from boot.
	UserTicks, SystemTicks, StartTicks uint64
	// ChildFaults counts the minor page faults of the children it has waited for.
	ChildFaults  uint64
	VirtualBytes uint64
}

// Stat reports false once the process is reaped.
func (p Process) Stat() (Stat, bool) { return p.readStat("stat") }

// ThreadStat reports false for a thread that has ended.
func (p Process) ThreadStat(tid int) (Stat, bool) {
	return p.readStat("task/" + strconv.Itoa(tid) + "/stat")
}

func (p Process) readStat(name string) (Stat, bool) {
	text, err := os.ReadFile(p.path(name))
	if err != nil {
		return Stat{}, false
	}
	return parseStat(text)
}

func parseStat(text []byte) (Stat, bool) {
	// The fields are numbered as in proc(5). The second is a name in brackets,
	// which may itself hold spaces and brackets.
	const state, cminflt, utime, stime, threads, starttime, vsize, processor = 3, 11, 14, 15, 20, 22, 23, 39
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	if len(fields) <= processor-state {
		return Stat{}, false
	}
	number := func(field int) uint64 {
		n, _ := strconv.ParseUint(fields[field-state], 10, 64) // The kernel prints numbers here.
		return n
	}
	return Stat{
		State: fields[0][0], CPU: int(number(processor)), Threads: int(number(threads)),
		UserTicks: number(utime), SystemTicks: number(stime), StartTicks: number(starttime),
		ChildFaults: number(cminflt), VirtualBytes: number(vsize),
	}, true
}
