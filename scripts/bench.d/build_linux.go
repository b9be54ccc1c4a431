package main

import (
	"errors"
	"fmt"
	"time"

	"leadfoot/recording"
)

// build measures what following every Go process costs the go command, while it
// compiles some packages of the standard library.
func build() {
	command := func() []string {
		// A flag that is new each time keeps the build cache from helping.
		return []string{"go", "build", fmt.Sprint("-gcflags=-D=", time.Now().UnixNano()), "encoding/...", "hash/..."}
	}
	measure(command()...)
	r := interleave(2*fewRounds(), map[string]func() figures{
		"none": func() figures { return measure(command()...) },
		"followed": func() figures {
			measure(append(leadfootRun("--meter", "none"), command()...)...)
			return figures{"s": recordedSeconds("run.lfr")}
		},
	})
	row("Wall time of a build that is followed", "s", r.column("followed", "s"), r.column("none", "s"), 1.05)
}

// recordedSeconds leaves out the time that Leadfoot takes before and after the command.
func recordedSeconds(path string) float64 {
	f, err := recording.Open(path)
	check(err)
	program, _, programErr := recording.Last[recording.Program](f)
	exit, _, exitErr := recording.Last[recording.Exit](f)
	check(errors.Join(programErr, exitErr, f.Close()))
	return exit.At.Sub(program.Start).Seconds()
}
