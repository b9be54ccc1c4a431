package testboard

import (
	"fmt"
	"os"
	"strings"

	"leadfoot/internal/linux/proc"
)

// describe says what each thread of some processes is doing, for a failure that
// may never come again.
func describe(pids ...int) string {
	var b strings.Builder
	for _, pid := range pids {
		process := proc.Process(pid)
		threads, _ := process.Threads() // One that has ended has none.
		fmt.Fprintf(&b, "%q\n", process.Command())
		for _, tid := range threads {
			if s, ok := process.ThreadStat(tid); ok {
				wait, _ := os.ReadFile(fmt.Sprintf("/proc/%d/wchan", tid))
				fmt.Fprintf(&b, "  %d: %c on CPU %d in %s; %d+%d ticks\n",
					tid, s.State, s.CPU, wait, s.UserTicks, s.SystemTicks)
			}
		}
	}
	return b.String()
}
