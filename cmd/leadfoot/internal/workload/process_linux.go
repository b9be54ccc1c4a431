package workload

import (
	"flag"
	"fmt"
	"os"

	"leadfoot/internal/caller"
)

// roleArg as the first argument makes this executable run a workload. The role
// cannot go by argument zero as other helpers' do, because a measured command
// is found by that argument.
const roleArg = "--leadfoot-workload"

// Command returns the command that runs w in a process of its own. It prints
// the number of steps that it did.
func (w Workload) Command(size Size) []string {
	// Under sudo the program's user may be shut out of the executable's folder.
	self, err := os.Executable()
	if err != nil || caller.Sudo() != nil {
		self = "/proc/self/exe"
	}
	if size.Steps > 0 {
		return []string{self, roleArg, w.Name, fmt.Sprint("-steps=", size.Steps)}
	}
	return []string{self, roleArg, w.Name, fmt.Sprint("-duration=", size.Duration)}
}

func init() {
	if len(os.Args) < 3 || os.Args[1] != roleArg {
		return
	}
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
	if err := flags.Parse(args[1:]); err != nil {
		return err
	}
	w, err := Find(args[0])
	if err != nil {
		return err
	}
	steps, err := w.Run(size)
	fmt.Println(steps)
	return err
}
