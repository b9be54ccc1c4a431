package relay

import (
	"errors"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime/gctrace"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/selfexec"
	"leadfoot/recording"
)

const (
	role = "relay"
	// keepArg makes the relay pass gctrace lines on as well.
	keepArg = "keep"

	// The relay reads the program's writes on standard input, passes them to
	// standard error, and reports to the harness on standard output. A byte on this
	// descriptor says for how many milliseconds it may hold lines back, and its end
	// asks the relay to catch up and stop reporting.
	controlFD = 3
	// maxReport is PIPE_BUF: a write up to this size is atomic.
	maxReport = 4096

	// Reports are lines that start with one of these.
	reportReady = 'R'
	reportLine  = 'L'
	reportGuess = 'G'
)

func init() { selfexec.Handle(role, serve) }

// serve relays until every writer has closed the pipe, whatever becomes of the
// harness.
func serve(args []string) int {
	signal.Ignore(syscall.SIGPIPE)
	signal.Ignore(selfexec.Signals...)
	if errors.Join(unix.SetNonblock(0, true), unix.SetNonblock(1, true), unix.SetNonblock(controlFD, true)) != nil {
		return 1
	}

	s := &server{
		keep: slices.Contains(args, keepArg), input: os.NewFile(0, "stderr"),
		packet: make([]byte, max(64<<10, os.Getpagesize())),
	}
	s.filter.pass = func(p []byte) {
		if !s.keep {
			s.out = append(s.out, p...)
		}
	}
	s.filter.found = s.found
	s.filter.guessed = func() { report([]byte{reportGuess, '\n'}) }
	s.alarm = time.AfterFunc(time.Hour, s.onAlarm)
	input, err := s.input.SyscallConn()
	if err != nil {
		return 1
	}
	report([]byte{reportReady, '\n'})

	// This goroutine is locked to its thread, which would double each wake-up.
	var work sync.WaitGroup
	work.Go(func() { _ = input.Read(s.readable) }) // It fails once we close the pipe.
	work.Go(s.followControl)
	work.Wait()
	return 0
}

// call makes a system call that does not block, without telling the scheduler.
// Telling it would wake its monitor thread, which costs more than a line does.
func call(trap uintptr, fd int, b []byte) (int, unix.Errno) {
	n, _, errno := unix.RawSyscall(trap, uintptr(fd), uintptr(unsafe.Pointer(&b[0])), uintptr(len(b)))
	return int(n), errno
}

// report never blocks: if the harness does not keep up, the lines are dropped
// and their cycles are counted as missed.
func report(lines []byte) { call(unix.SYS_WRITE, 1, lines) }

type server struct {
	keep  bool
	input *os.File

	mu     sync.Mutex
	filter filter
	packet []byte
	out    []byte
	// ended is set once the pipe has no writer, or nobody reads what we pass on.
	ended bool
	// lines waits to be reported until due. A report puts that off by batch.
	lines []byte
	due   recording.Time
	batch time.Duration
	// alarm rings for what waits in lines or in the filter.
	alarm   *time.Timer
	alarmAt recording.Time
}

// readable empties the pipe, and reports whether it has ended.
func (s *server) readable(uintptr) (ended bool) {
	for more := true; more; {
		s.mu.Lock()
		if more = s.drain(); s.ended {
			s.filter.flush(mono.Now())
		}
		s.deliver()
		ended = s.ended
		s.mu.Unlock()
		if more {
			// Wake the monitor after all, so that the other goroutines get their turn.
			_, _, _ = unix.Syscall(unix.SYS_GETPID, 0, 0, 0)
		}
	}
	return ended
}

// followControl follows the control pipe to its end.
func (s *server) followControl() {
	control, order := os.NewFile(controlFD, "control"), make([]byte, 1)
	for n, _ := control.Read(order); n > 0; n, _ = control.Read(order) {
		s.mu.Lock()
		s.batch = time.Duration(order[0]) * time.Millisecond
		s.mu.Unlock()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// A writer that is still there may have just begun a line, whose start would
	// be taken for output if we stopped waiting.
	giveUp := mono.Now().Add(maxHold)
	for s.drain(); !s.ended && len(s.filter.held) > 0 && mono.Now() < giveUp; s.drain() {
		s.mu.Unlock()
		time.Sleep(time.Millisecond)
		s.mu.Lock()
	}
	if cut := s.filter.flush(mono.Now()); cut != nil {
		s.found(append(slices.Clip(cut), '\n'), mono.Now())
	}
	s.due = 0
	s.deliver()
	// The read-only control pipe takes the place of the reports, so that the
	// harness sees their end and the number is not used again.
	_, _ = unix.Dup3(controlFD, 1, 0), control.Close()
}

func (s *server) onAlarm() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.alarmAt = 0
	s.deliver()
}

// drain reads what is in the pipe, and reports whether it left some.
func (s *server) drain() (more bool) {
	// Twice the pipe's capacity in writes: all that it held on entry is read,
	// and a program that never pauses cannot keep the relay from its other work.
	most := 2 * pipeSize / os.Getpagesize()
	for i := 0; i < most && !s.ended; i++ {
		n, errno := call(unix.SYS_READ, 0, s.packet)
		if errno == unix.EAGAIN {
			return false
		}
		if n <= 0 {
			s.end()
			break
		}
		now := mono.Now()
		if s.keep {
			s.out = append(s.out, s.packet[:n]...)
		}
		s.filter.write(s.packet[:n], now)
		if len(s.out) >= len(s.packet) {
			s.writeOut()
		}
		if string(s.packet[:n]) == gctrace.Opening {
			awaitLine()
		}
	}
	return !s.ended
}

// awaitLine sleeps for as long as a line takes to write, which spares the
// program a wake-up of the relay for each of its forty writes.
func awaitLine() {
	ts := unix.NsecToTimespec(int64(200 * time.Microsecond))
	_, _, _ = unix.RawSyscall(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&ts)), 0, 0)
}

// end closes the pipe. That waits for readable to return, which may be the caller.
func (s *server) end() {
	s.ended = true
	go s.input.Close() //nolint:errcheck // It was only read.
}

func (s *server) found(text []byte, at recording.Time) {
	const longestPrefix = 21
	if len(s.lines)+longestPrefix+len(text) > maxReport {
		s.reportLines()
	}
	s.lines = append(strconv.AppendInt(append(s.lines, reportLine), int64(at), 10), ' ')
	if s.lines = append(s.lines, text...); at >= s.due {
		s.reportLines()
	}
}

func (s *server) reportLines() {
	if len(s.lines) > 0 {
		report(s.lines)
		s.lines, s.due = s.lines[:0], mono.Now().Add(s.batch)
	}
}

// deliver sends on what is due, and sets the alarm for the rest.
func (s *server) deliver() {
	now := mono.Now()
	s.filter.expire(now)
	s.writeOut()
	if now >= s.due {
		s.reportLines()
	}
	at := s.due
	if len(s.lines) == 0 && len(s.filter.held) == 0 {
		return
	} else if len(s.lines) == 0 {
		at = now.Add(maxNewlineHold)
	}
	if s.alarmAt == 0 || at < s.alarmAt {
		s.alarmAt = at
		s.alarm.Reset(at.Sub(now))
	}
}

// writeOut discards what cannot be written, so that after a hang-up the program
// can still print. A reader that has gone, as head does, is passed back to it.
func (s *server) writeOut() {
	if len(s.out) > 0 {
		if _, err := os.Stderr.Write(s.out); errors.Is(err, syscall.EPIPE) {
			s.end()
		}
		s.out = s.out[:0]
	}
}
