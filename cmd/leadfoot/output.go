package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"

	"leadfoot/internal/caller"
)

func buffered(w io.Writer, write func(io.Writer) error) error {
	out := bufio.NewWriterSize(w, 64<<10)
	if err := write(out); err != nil {
		return err
	}
	return out.Flush()
}

// outputFile is where report and diff write, as -o and --force say.
type outputFile struct {
	path  string
	force bool
}

func (o *outputFile) addFlags(flags *pflag.FlagSet) {
	flags.StringVarP(&o.path, "output", "o", "", "write to this `FILE`, not to standard output")
	flags.BoolVar(&o.force, "force", false, "replace the output file if it exists")
}

func (o outputFile) isStdout() bool { return o.path == "" || o.path == "-" }

// replaces reports whether the output is the same file as an input.
func (o outputFile) replaces(input string) bool {
	out, outErr := os.Stat(o.path)
	in, inErr := os.Stat(input)
	return outErr == nil && inErr == nil && out.Mode().IsRegular() && os.SameFile(out, in)
}

// write makes the file whole, or leaves its path as it was.
func (o outputFile) write(stdout io.Writer, write func(io.Writer) error) error {
	if o.isStdout() {
		return buffered(stdout, write)
	}
	out, err := caller.NewOutput(o.path, caller.OutputOptions{Replace: o.force})
	if err != nil {
		return err
	}
	defer out.Discard()
	// Dying of Ctrl-C would leave the unfinished file behind.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	written := make(chan error, 1)
	go func() { written <- buffered(out, write) }()
	select {
	case <-ctx.Done():
		return errors.New("interrupted")
	case err := <-written:
		if err != nil {
			return err
		}
		return out.Commit()
	}
}
