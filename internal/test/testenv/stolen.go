package testenv

import (
	"os"
	"strconv"
	"strings"
	"time"
)

// Stolen returns how long a hypervisor has kept this machine's CPUs from running
// since it booted, to 10 ms, or zero where that is not known. A thread is on its
// CPU for such time, but the kernel leaves it out of the thread's CPU time.
func Stolen() time.Duration {
	const steal, tick = 8, 10 * time.Millisecond
	text, _ := os.ReadFile("/proc/stat") // Only Linux has it.
	line, _, _ := strings.Cut(string(text), "\n")
	fields := strings.Fields(line)
	if len(fields) <= steal {
		return 0
	}
	ticks, _ := strconv.ParseInt(fields[steal], 10, 64) // The kernel prints a number here.
	return time.Duration(ticks) * tick
}
