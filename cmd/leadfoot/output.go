package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"leadfoot/internal/caller"
)

func buffered(w io.Writer, write func(io.Writer) error) error {
	out := bufio.NewWriterSize(w, 64<<10)
	if err := write(out); err != nil {
		return err
	}
	return out.Flush()
}

// writeOutput makes the file at path whole, or leaves the path as it was.
func writeOutput(path string, force bool, write func(io.Writer) error) error {
	out, err := caller.NewOutput(path, caller.OutputOptions{Replace: force})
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
