// Package remote measures on a board that is reached over ssh. [Connect] to it, and use the [Link] as a runner for
// an experiment, or for one run or the doctor.
//
// The other end is the same release of Leadfoot in a hidden role, in the files whose names start with "board". It
// does what package local and package run do on this machine. It keeps each recording in memory until the run is
// over. When the heartbeat stops, it ends the run, puts the board back and exits.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"leadfoot/internal/text/plaintext"
)

// Options says how to reach a board.
type Options struct {
	// Destination is as for ssh, such as "pi@pi.local".
	Destination string
	// SSH is a command line that stands in for "ssh". It is given the destination and one command for a shell.
	SSH string
	// LocalMeter is the spec of a meter that this machine reads, or empty.
	LocalMeter string
	// AsRoot runs programs on the board as root, and not as the user who logs in.
	AsRoot bool
	// Messages receives what ssh and the link have to tell the user. Nil drops it.
	Messages io.Writer
}

// A Link is an open connection to a board. It does one thing at a time.
type Link struct {
	host     string
	messages io.Writer
	ssh      *sshProcess
	conn     *conn
	platform Platform
	// noRoot says why Leadfoot has no root on the board, if it has none.
	noRoot string
	// meter is nil unless this machine reads one.
	meter *localMeter
	clock exchangeLog
	// copies holds the paths on the board of the files that were copied to it.
	copies     map[fileVersion]string
	packages   map[string]placedPackage
	pipedInput pipedInput
	// noted holds the paths that noteData has looked at.
	noted sync.Map
	// listener takes what the board sends while a run or the doctor is under way.
	listener atomic.Pointer[listener]
}

// An Error is a fault of the link or of the board, and not of what was asked for.
type Error struct{ error }

// Unwrap returns the fault.
func (e Error) Unwrap() error { return e.error }

const (
	// The board stops after boardSilence without a heartbeat. After that and the program's grace, a slow board has
	// half of the promised 10 s left in which to put its settings back.
	boardSilence = 4 * time.Second
	// ourSilence is longer, since nothing is at risk on this side.
	ourSilence = 30 * time.Second
)

// Connect logs in, starts Leadfoot on the board, and waits until no other link uses that board. ctx is for these
// steps only. The caller closes the link.
func Connect(ctx context.Context, o Options) (_ *Link, err error) {
	if o.Messages == nil {
		o.Messages = io.Discard
	}
	o.Messages = &lockedWriter{Writer: o.Messages}
	l := &Link{host: o.Destination, messages: o.Messages, copies: map[fileVersion]string{}}
	l.packages = map[string]placedPackage{}
	if o.LocalMeter != "" {
		if l.meter, err = openLocalMeter(o.LocalMeter); err != nil {
			return nil, fmt.Errorf("--local-meter: %w", err)
		}
		if err := l.awaitBoot(ctx); err != nil {
			return nil, errors.Join(err, l.Close())
		}
	}
	if l.ssh, err = startSSH(o); err == nil {
		defer context.AfterFunc(ctx, l.ssh.kill)()
		err = l.start(o)
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

func (l *Link) start(o Options) error {
	if err := l.install(); err != nil {
		return err
	}
	l.conn = newConn(l.ssh.in)
	go l.conn.receive(l.ssh.out, ourSilence, l.takeOutput)
	go l.keepAlive()
	a, err := l.ask(question{Op: opClaim, AsRoot: o.AsRoot})
	if err == nil && !a.Yes {
		l.tell("Another Leadfoot is using " + l.host + ". Waiting for it to finish.")
		_, err = l.ask(question{Op: opClaim, AsRoot: o.AsRoot, Wait: true})
	}
	return err
}

// Platform says what the board's programs must be built for.
func (l *Link) Platform() Platform { return l.platform }

// Close ends Leadfoot on the board, and closes the local meter.
func (l *Link) Close() error {
	if l.conn != nil {
		// A meter that switched the board on is about to cut its power.
		if l.meter != nil && l.meter.BootTime() > 0 {
			_, _ = l.ask(question{Op: opSync}) // Without the link, nothing more can be done.
		}
		l.conn.end(errors.New("it was closed"))
	}
	if l.ssh != nil {
		_ = l.ssh.close() // Whatever needed the link has its result or its error.
	}
	if l.meter != nil {
		return l.meter.Stop()
	}
	return nil
}

func (l *Link) tell(message string) { fmt.Fprintln(l.messages, plaintext.Terminal(message)) }

// ask is [conn.ask] with errors in words for the user.
func (l *Link) ask(q question) (answer, error) {
	a, err := l.conn.ask(q)
	return a, l.explain(err)
}

func (l *Link) explain(err error) error {
	_, fromBoard := errors.AsType[*failure](err)
	switch {
	case err == nil:
		return nil
	case !fromBoard:
		return Error{fmt.Errorf("the link to %s is lost. The board stops the run and puts its settings back by "+
			"itself. Check the network, and do not let this machine sleep or suspend Leadfoot", l.host)}
	case errors.Is(err, fs.ErrPermission) && l.noRoot != "":
		return fmt.Errorf("on %s: %w\n%s", l.host, err, l.noRoot)
	}
	return fmt.Errorf("on %s: %w", l.host, err)
}

// begin starts a stretch of work on the board, which ctx interrupts until end is called.
func (l *Link) begin(ctx context.Context) (end func(), err error) {
	if _, err := l.ask(question{Op: opBegin}); cmp.Or(ctx.Err(), err) != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	cancelled := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(cancelled)
		_, _ = l.ask(question{Op: opCancel}) // The work meets the same error.
	})
	return func() {
		if !stop() {
			<-cancelled // Otherwise it could reach the next stretch.
		}
	}, nil
}

// A lockedWriter lets ssh and the link share a writer.
type lockedWriter struct {
	mu sync.Mutex
	io.Writer
}

func (w *lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.Writer.Write(p)
}
