package relay

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/mono"
	"leadfoot/internal/selfexec"
	"leadfoot/recording"
)

const (
	role = "relay"
	// keepArg makes the relay pass gctrace lines on as well.
	keepArg = "keep"

	// The relay reads the program's writes on standard input, passes them to
	// standard error, and reports to the harness on standard output. The end of
	// this descriptor asks it to catch up and stop reporting.
	controlFD = 3

	// Reports are lines that start with one of these.
	reportReady  = 'R'
	reportLine   = 'L'
	reportSignal = 'S'
	reportGuess  = 'G'
)

func init() { selfexec.Handle(role, serve) }

// serve relays until every writer has closed the pipe, whatever becomes of the
// harness.
func serve(args []string) int {
	signal.Ignore(syscall.SIGPIPE)
	signals := make(chan os.Signal, len(Signals))
	signal.Notify(signals, Signals...)
	if errors.Join(unix.SetNonblock(0, true), unix.SetNonblock(1, true)) != nil {
		return 1
	}
	go func() {
		for sig := range signals {
			report(fmt.Appendf(nil, "%c%d\n", reportSignal, sig))
		}
	}()
	report([]byte{reportReady, '\n'})

	s := server{keep: slices.Contains(args, keepArg), packet: make([]byte, max(64<<10, os.Getpagesize()))}
	s.nothing, _ = unix.Open(os.DevNull, unix.O_RDONLY, 0)
	s.filter.pass = func(p []byte) {
		if !s.keep {
			s.out = append(s.out, p...)
		}
	}
	s.filter.found = func(text []byte, at recording.Time) { report(fmt.Appendf(nil, "%c%d %s", reportLine, at, text)) }
	s.filter.guessed = func() { report([]byte{reportGuess, '\n'}) }
	s.run()
	return 0
}

// report never blocks: if the harness does not keep up, the line is dropped and
// its cycle is counted as missed. A write this short is atomic.
func report(line []byte) { _, _ = unix.Write(1, line) }

type server struct {
	keep   bool
	filter filter
	packet []byte
	out    []byte
	// nothing reads as empty. It takes the place of the pipe to close that.
	nothing int
}

func (s *server) run() {
	const program, control = 0, 1
	fds := []unix.PollFd{{Fd: 0, Events: unix.POLLIN}, {Fd: controlFD, Events: unix.POLLIN}}
	for fds[program].Fd >= 0 || fds[control].Fd >= 0 {
		timeout := -1
		if len(s.filter.held) > 0 {
			timeout = int(endDoubtFor.Milliseconds())
		}
		if _, err := unix.Poll(fds, timeout); err != nil && !errors.Is(err, unix.EINTR) {
			return
		}
		if fds[program].Fd >= 0 && !s.drain() {
			fds[program].Fd = -1
		}
		finishing := fds[control].Revents != 0
		if finishing || fds[program].Fd < 0 {
			if cut := s.filter.flush(mono.Now()); cut != nil && finishing {
				s.filter.found(append(slices.Clip(cut), '\n'), mono.Now())
			}
		}
		s.filter.expire(mono.Now())
		s.writeOut()
		if finishing {
			fds[control] = unix.PollFd{Fd: -1}
			// The read-only control pipe takes the place of the reports, so that
			// the harness sees their end and the number is not used again.
			_ = unix.Dup3(controlFD, 1, 0)
		}
	}
}

// drain reads what is in the pipe, and reports false once it has no writer.
func (s *server) drain() bool {
	// A line is written within this time. Sleeping through it spares the program
	// a wake-up of the relay for each of its forty writes.
	const lineTime = 200 * time.Microsecond
	// Twice the pipe's capacity in writes: all that it held on entry is read,
	// and a program that never pauses cannot keep the relay from its other work.
	const most = 2 * pipeSize / 4096
	for range most {
		n, err := unix.Read(0, s.packet)
		if errors.Is(err, unix.EAGAIN) {
			return true
		}
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if n <= 0 {
			return false
		}
		now := mono.Now()
		if s.keep {
			s.out = append(s.out, s.packet[:n]...)
		}
		s.filter.write(s.packet[:n], now)
		if len(s.out) >= len(s.packet) {
			s.writeOut()
		}
		if classify(s.packet[:n]) == opening {
			mono.SleepUntil(now.Add(lineTime))
		}
	}
	return true
}

// writeOut discards what cannot be written, so that after a hang-up the program
// can still print. A reader that has gone, as head does, is passed back to it.
func (s *server) writeOut() {
	if len(s.out) > 0 {
		if _, err := os.Stderr.Write(s.out); errors.Is(err, syscall.EPIPE) {
			_ = unix.Dup3(s.nothing, 0, 0)
		}
		s.out = s.out[:0]
	}
}
