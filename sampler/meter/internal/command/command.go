// Package command runs a program that prints a meter's readings, and makes a port of its output.
package command

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kballard/go-shellquote"

	"leadfoot/internal/text/secret"
	"leadfoot/sampler/meter/internal/device"
	"leadfoot/sampler/meter/internal/streamport"
)

const (
	// endTime is how long a program may take to end before it is killed.
	endTime     = time.Second
	longestLine = 64 << 10
	// shownBytes is how much of a program's output an error quotes.
	shownBytes = 200
)

// Split returns the arguments in a command line. Quotes work as in a shell, and nothing is expanded.
func Split(line string) ([]string, error) {
	args, err := shellquote.Split(line)
	if err != nil || len(args) == 0 {
		return nil, errors.New("run: want a program and its arguments, with every quote closed")
	}
	for _, operator := range []string{"|", "||", "&", "&&", ";", "<", ">", ">>", "2>&1"} {
		if slices.Contains(args, operator) {
			return nil, fmt.Errorf("run: no shell reads this, so %s would be an argument; write run=sh -c '…'",
				operator)
		}
	}
	return args, nil
}

// A Program is started anew for each port.
type Program struct {
	Args []string
	// Every is the time between runs of a program that prints one reading and exits. It is zero for one that goes on.
	Every time.Duration
	// Labels is nil if the lines are passed on as they are.
	Labels *Labels

	mu sync.Mutex
	// lastLine is the last on standard output, and lastErrors the end of standard error.
	lastLine, lastErrors []byte
}

// Start starts the program. Closing the port ends it.
func (p *Program) Start() (device.Port, error) {
	if _, err := exec.LookPath(p.Args[0]); err != nil {
		return nil, fmt.Errorf("%s; give its path in run", secret.Mask(err.Error()))
	}
	ctx, cancel := context.WithCancel(context.Background())
	r, w := io.Pipe()
	s := &stream{PipeReader: r, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(s.done)
		w.CloseWithError(p.repeat(ctx, w))
	}()
	return streamport.New(s, ""), nil
}

// repeat returns why no more lines come.
func (p *Program) repeat(ctx context.Context, out io.Writer) error {
	for {
		next := time.After(p.Every)
		if err := p.runOnce(ctx, out); err != nil {
			return fmt.Errorf("%s failed: %w%s", p.Args[0], err, p.LastWords())
		}
		if p.Every == 0 {
			return fmt.Errorf("%s ended%s; if it prints one reading and exits, set every, as in every=1s",
				p.Args[0], p.LastWords())
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-next:
		}
	}
}

func (p *Program) runOnce(ctx context.Context, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	printed, stdout := io.Pipe()
	cmd := exec.CommandContext(ctx, p.Args[0], p.Args[1:]...)
	// Python holds its lines back unless it prints to a terminal.
	cmd.Env = append(os.Environ(), "PYTHONUNBUFFERED=1")
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout, errorWriter{p}, endTime
	// The input stays open and empty, since sigrok-cli stops when it ends.
	if _, err := cmd.StdinPipe(); err != nil {
		return err
	}
	ended := make(chan error)
	go func() {
		err := run(cmd)
		_ = stdout.Close() // Closing a pipe does not fail.
		ended <- err
	}()
	if err := p.pass(printed, out); err != nil {
		cancel()
		_, _ = io.Copy(io.Discard, printed) // The program may print as it ends.
		return cmp.Or(err, <-ended)
	}
	return <-ended
}

// pass passes the lines on, the last one even without its newline.
func (p *Program) pass(printed io.Reader, out io.Writer) error {
	lines := bufio.NewScanner(printed)
	lines.Buffer(nil, longestLine)
	for text := []byte{}; lines.Scan(); {
		p.mu.Lock()
		p.lastLine = append(p.lastLine[:0], lines.Bytes()...)
		p.mu.Unlock()
		if p.Labels == nil {
			text = append(append(text[:0], lines.Bytes()...), '\n')
		} else {
			text = p.Labels.translate(text[:0], lines.Bytes())
		}
		if _, err := out.Write(text); err != nil {
			return err
		}
	}
	if lines.Err() != nil {
		return fmt.Errorf("it printed more than %d bytes without a newline", longestLine)
	}
	return nil
}

type errorWriter struct{ *Program }

func (w errorWriter) Write(b []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lastErrors = append(w.lastErrors, b...)
	w.lastErrors = slices.Delete(w.lastErrors, 0, max(0, len(w.lastErrors)-longestLine))
	return len(b), nil
}

// LastWords quotes what the program printed last, without credentials, to follow a message.
func (p *Program) LastWords() (words string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.lastLine) > 0 {
		words = fmt.Sprintf("; its last line was %.*q", shownBytes, secret.Mask(string(p.lastLine)))
	}
	if text := strings.TrimSpace(string(p.lastErrors)); text != "" {
		last := text[strings.LastIndexByte(text, '\n')+1:]
		words += fmt.Sprintf("; on standard error it said %.*q", shownBytes, secret.Mask(last))
	}
	return words
}

// A stream is a program's lines. The program is sent nothing.
type stream struct {
	*io.PipeReader
	cancel func()
	done   chan struct{}
}

func (s *stream) Write([]byte) (int, error) { return 0, errors.ErrUnsupported }

func (s *stream) Close() error {
	s.cancel()
	err := s.PipeReader.Close()
	<-s.done
	return err
}
