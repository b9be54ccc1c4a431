package harness

import (
	"time"

	"leadfoot/harness/internal/workload"
)

// A Demo is a program that is built into the running executable. It does real
// work on up to two cores, in less than 100 MB.
type Demo struct {
	Name string
	// About describes its heap in a few words.
	About string

	workload workload.Workload
}

// Demos returns the built-in programs.
func Demos() []Demo {
	var all []Demo
	for _, w := range workload.All {
		all = append(all, Demo{w.Name, w.About, w})
	}
	return all
}

// Command returns a command that runs the demo for about d, and prints the
// number of steps that it did.
func (demo Demo) Command(d time.Duration) []string {
	return demo.workload.Command(workload.Size{Duration: d})
}

// Job returns a command that does a fixed number of steps, as an experiment needs.
func (demo Demo) Job(steps int64) []string {
	return demo.workload.Command(workload.Size{Steps: steps})
}
