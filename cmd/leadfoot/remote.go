package main

import (
	"context"
	"errors"
	"io"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"

	"leadfoot/harness"
)

// remoteFlags name the board on which a command works, and hold the connection to it.
type remoteFlags struct {
	harness.RemoteOptions
	link *harness.Remote
}

func addRemoteFlags(cmd *cobra.Command) *remoteFlags {
	r, f := &remoteFlags{}, cmd.Flags()
	f.Var(r, "on", "work on the board `DESTINATION`, such as pi@pi.local, over ssh")
	f.StringVar(&r.SSH, "ssh", "", "`COMMAND` that reaches the board of --on (default: ssh)")
	f.StringVar(&r.LocalMeter, "local-meter", "", "with --on, read the meter `SPEC` on this machine")
	return r
}

// These make it the value of --on, by which closeRemote finds it.

func (r *remoteFlags) Type() string          { return "string" }
func (r *remoteFlags) String() string        { return r.Destination }
func (r *remoteFlags) Set(text string) error { r.Destination = text; return nil }

// connect returns nil without --on. Every call gives the same connection, which lasts until the command has ended.
func (r *remoteFlags) connect(cmd *cobra.Command) (_ *harness.Remote, err error) {
	if r.link != nil {
		return r.link, nil
	}
	if r.Destination == "" {
		switch {
		case r.SSH != "" && isTyped(cmd, "ssh"):
			return nil, usageError(errors.New("--ssh says how to reach a board; name that board with --on"))
		case r.LocalMeter != "" && isTyped(cmd, "local-meter"):
			return nil, usageError(errors.New("--local-meter is for a board that --on names; " +
				"for a meter that measures this machine, use --meter"))
		}
		return nil, nil
	}
	o := r.RemoteOptions
	if o.Messages = cmd.ErrOrStderr(); !isTyped(cmd, "local-meter") && (isTyped(cmd, "meter") || typedSim(cmd)) {
		o.LocalMeter = ""
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), unignored(endingSignals)...)
	defer stop()
	r.link, err = harness.Connect(ctx, o)
	return r.link, err
}

// isTyped reports whether the command line gives the flag.
func isTyped(cmd *cobra.Command, name string) bool {
	flag := cmd.Flags().Lookup(name)
	return flag != nil && flag.Changed && !fromSettings(flag)
}

func typedSim(cmd *cobra.Command) bool {
	return isTyped(cmd, "board") && strings.HasPrefix(cmd.Flags().Lookup("board").Value.String(), "sim:")
}

// closeRemote ends the command's connection, if it has made one.
func closeRemote(cmd *cobra.Command) error {
	if flag := cmd.Flags().Lookup("on"); flag != nil {
		if r, ok := flag.Value.(*remoteFlags); ok && r.link != nil {
			return r.link.Close()
		}
	}
	return nil
}

// A machine makes single runs. It is this one, or a [harness.Remote].
type machine interface {
	Check(harness.Options) error
	DryRun(io.Writer, harness.Options) error
	Run(context.Context, harness.Options) (harness.Result, error)
	Doctor(context.Context, io.Writer, harness.DoctorOptions) error
}

// machine returns the board of --on, or else this machine.
func (r *remoteFlags) machine(cmd *cobra.Command) (machine, error) {
	link, err := r.connect(cmd)
	if link == nil {
		return thisMachine{}, err
	}
	return link, nil
}

type thisMachine struct{}

func (thisMachine) Check(o harness.Options) error               { return harness.Check(o) }
func (thisMachine) DryRun(w io.Writer, o harness.Options) error { return harness.DryRun(w, o) }

func (thisMachine) Run(ctx context.Context, o harness.Options) (harness.Result, error) {
	return harness.Run(ctx, o)
}

func (thisMachine) Doctor(ctx context.Context, w io.Writer, o harness.DoctorOptions) error {
	return harness.Doctor(ctx, w, o)
}

// buildEnviron returns the variables with which the go command builds for the machine that makes the runs. There are
// none for this machine.
func (r *runFlags) buildEnviron(cmd *cobra.Command) ([]string, error) {
	r.on.AsRoot = r.asRoot
	link, err := r.on.connect(cmd)
	if link == nil {
		return nil, err
	}
	return link.Platform().Environ(), nil
}
