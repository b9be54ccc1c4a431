package testboard

import (
	"fmt"
	"os"
	"strings"

	"leadfoot/internal/perfevent"
)

// describe says what each thread of some processes is doing, for a failure that
// may never come again.
func describe(pids ...int) string {
	const state, user, system, processor = 0, 11, 12, 36
	var b strings.Builder
	for _, pid := range pids {
		threads, _ := perfevent.Threads(pid) // One that has ended has none.
		for _, tid := range threads {
			if f := stat(tid); len(f) > processor {
				wait, _ := os.ReadFile(fmt.Sprintf("/proc/%d/wchan", tid))
				fmt.Fprintf(&b, "%s %d: %s on CPU %s in %s; %s+%s ticks\n", nameOf(pid), tid, f[state], f[processor], wait, f[user], f[system])
			}
		}
	}
	return b.String()
}
