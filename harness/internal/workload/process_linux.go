package workload

import (
	"flag"
	"fmt"
	"os"
)

// Arg, as its first argument, makes this executable run a workload. The role
// cannot go by argument zero as other helpers' do, because a measured command
// is found by that argument.
const Arg = "--leadfoot-workload"

// Command returns the command that runs w in a process of its own. It prints
// the number of steps that it did.
func (w Workload) Command(size Size) []string {
	if size.Steps > 0 {
		return []string{"/proc/self/exe", Arg, fmt.Sprint("-steps=", size.Steps), w.Name}
	}
	return []string{"/proc/self/exe", Arg, fmt.Sprint("-duration=", size.Duration), w.Name}
}

func init() {
	if len(os.Args) < 2 || os.Args[1] != Arg {
		return
	}
	// During initialisation the main goroutine is tied to its thread, so the work
	// is done by others.
	if err := run(os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "workload:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func run(args []string) error {
	var size Size
	flags := flag.NewFlagSet("workload", flag.ContinueOnError)
	flags.Int64Var(&size.Steps, "steps", 0, "steps to do")
	flags.DurationVar(&size.Duration, "duration", 0, "time to work for")
	if err := flags.Parse(args); err != nil {
		return err
	}
	w, err := Find(flags.Arg(0))
	if err != nil {
		return err
	}
	steps, err := w.Run(size)
	fmt.Println(steps)
	return err
}
