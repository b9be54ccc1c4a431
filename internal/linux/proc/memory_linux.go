package proc

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// ResidentMemory returns the bytes that the process has in memory now, or zero if that cannot be read.
func (p Process) ResidentMemory() int64 { return int64(p.status("VmRSS", "%d")) << 10 }

// MostMemory returns the bytes beyond which the kernel would end the process: the machine's memory, or the lowest
// limit of its control groups.
func (p Process) MostMemory() int64 {
	var machine unix.Sysinfo_t
	_ = unix.Sysinfo(&machine) // It fails only for a bad address.
	total := int64(machine.Totalram) * int64(machine.Unit)
	groups, _ := os.ReadFile(p.path("cgroup")) // A kernel without the file has no groups.
	return lowestLimit("/sys/fs/cgroup", string(groups), total)
}

// lowestLimit reads groups, whose lines are "ID:CONTROLLERS:PATH". Version 2 of control groups names no controllers.
func lowestLimit(mount, groups string, lowest int64) int64 {
	for line := range strings.Lines(groups) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(rest, ":")
		name, known := map[string]string{"": "memory.max", "memory": "memory.limit_in_bytes"}[controllers]
		for group = filepath.Join("/", group); known; group, known = filepath.Dir(group), group != "/" {
			text, _ := os.ReadFile(filepath.Join(mount, controllers, group, name)) // Not every group has a limit.
			if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
				lowest = min(lowest, limit)
			}
		}
	}
	return lowest
}

// ContextSwitches returns how often its present threads have left a CPU.
func (p Process) ContextSwitches() (count int64) {
	threads, _ := p.Threads() // A process that has ended has none.
	for _, tid := range threads {
		for _, kind := range []string{"voluntary", "nonvoluntary"} {
			count += int64(Process(tid).status(kind+"_ctxt_switches", "%d"))
		}
	}
	return count
}
