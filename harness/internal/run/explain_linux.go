package run

import (
	"fmt"
	"path/filepath"
	"slices"

	"leadfoot/internal/warning"
)

// explainCommand warns when what was observed may not be what was meant.
func (c *commandRun) explainCommand() {
	name, o, live := filepath.Base(c.Command[0]), c.first.Load(), c.observations()
	if c.unobserved > 0 && o != nil {
		c.warn(warning.OtherGoProcesses, fmt.Sprintf("The cycles of %d processes are not counted, because they "+
			"could not be observed. The first was %s.", c.unobserved, c.firstReason))
	}
	left := slices.IndexFunc(live, func(o *observation) bool { return o.wrapped && !o.ended() })
	switch {
	case c.failure != nil:
	case o == nil && c.unobserved > 0:
		c.warn(warning.NotGo, "No collector could be observed, so there are no cycles. "+c.firstReason+".")
	case o == nil && len(c.starting) > 0:
		c.warn(warning.NoCycles, name+" ended before its runtime had started, so there are no cycles.")
	case o == nil && c.NoFollow:
		c.warn(warning.NotGo, name+" is not a Go program or a JVM, so there are no cycles. "+
			"With --no-follow, what it starts is not observed. Name the program itself.")
	case o == nil:
		c.warn(warning.NotGo, name+" is not a Go program or a JVM and did not start one, so there are no cycles. "+
			"Name the program itself. If a service manager or a container starts it, use --pid.")
	case left >= 0:
		c.warn(warning.WrapperLeft, fmt.Sprintf("%s exited and left %s running, so the recording ends early. "+
			"Make it wait for the program, or use --pid %d.", name, live[left].path, live[left].process))
	case c.countsAll():
	case filepath.Base(o.path) == "go":
		c.warn(warning.GoCommand, "These are the cycles of the go command, not of what it builds or runs. "+
			"For those use go run -exec 'leadfoot run --' or go test -exec 'leadfoot run --'.")
	case o.wrapped:
		c.warn(warning.WrapperFollowed, fmt.Sprintf("The cycles are those of %s, the first program with a "+
			"collector that %s started. The totals cover all of %[2]s.", o.path, name))
	}
}

func (c *commandRun) explainStatus() {
	switch r := c.result; {
	case r.Signal != "":
		c.warn(warning.ProgramSignalled, "The program was ended by "+r.Signal+"; the figures cover the run up to then.")
	case r.Status != 0:
		c.warn(warning.ProgramFailed, fmt.Sprintf("The program exited with status %d; "+
			"see its own output. The figures cover the run up to then.", r.Status))
	}
}
