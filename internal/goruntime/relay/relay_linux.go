package relay

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/caller"
	"leadfoot/internal/linux/selfexec"
	"leadfoot/internal/linux/wakeup"
	"leadfoot/recording"
)

// pipeSize is the most that an ordinary user may ask for. Each write takes a
// page of it, so the default would not hold one line.
const pipeSize = 1 << 20

// Options configures a relay. Line is called from one goroutine.
type Options struct {
	// Stderr receives the program's output. Nil discards it.
	Stderr *os.File
	// Keep passes gctrace lines on too, for a user who asked for them.
	Keep bool
	// Line receives each gctrace line and the time at which it began to arrive.
	// The last may have been cut short by the program's exit.
	Line func(text string, at recording.Time)
}

// A Relay is a running relay process.
type Relay struct {
	PID int
	// Pipe is to be the program's standard error.
	Pipe *os.File
	// Guesses counts the writes that could have been the program's or the
	// runtime's. It may be read after Finish.
	Guesses int

	control *os.File
	done    chan struct{}
}

// Start returns once the relay is ready. The caller ends with [Relay.Finish].
func Start(o Options) (_ *Relay, err error) {
	var theirs, ours []*os.File
	defer func() {
		if err != nil {
			err, theirs = fmt.Errorf("starting the relay for standard error: %w", err), append(theirs, ours...)
		}
		for _, f := range theirs {
			err = errors.Join(err, f.Close())
		}
	}()
	input, pipe, err := packetPipe()
	if err != nil {
		return nil, err
	}
	theirs, ours = append(theirs, input), append(ours, pipe)
	reports, reporter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	theirs, ours = append(theirs, reporter), append(ours, reports)
	controlled, control, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	theirs, ours = append(theirs, controlled), append(ours, control)

	cmd := selfexec.Command(role)
	if o.Keep {
		cmd.Args = append(cmd.Args, keepArg)
	}
	cmd.Env, cmd.Dir = []string{"GOMAXPROCS=1", "GOGC=25"}, "/"
	cmd.Stdin, cmd.Stdout, cmd.ExtraFiles = input, reporter, []*os.File{controlled}
	if o.Stderr != nil {
		cmd.Stderr = o.Stderr
	}
	if err := wakeup.WithOriginalSlack(cmd.Start); err != nil {
		return nil, err
	}
	go cmd.Wait() //nolint:errcheck // It ends with the last of the program's children, perhaps long after us.

	// Our copy must go, or a relay that died would not end the reports.
	theirs = []*os.File{input, controlled}
	lines := bufio.NewScanner(reports)
	if err := reporter.Close(); err != nil || !lines.Scan() {
		return nil, errors.Join(errors.New("it ended at once"), err)
	}
	r := &Relay{PID: cmd.Process.Pid, Pipe: pipe, control: control, done: make(chan struct{})}
	go func() {
		defer close(r.done)
		defer reports.Close() //nolint:errcheck // It was only read.
		for lines.Scan() {
			if lines.Bytes()[0] == reportGuess {
				r.Guesses++
			}
			o.dispatch(lines.Text())
		}
	}()
	return r, nil
}

func packetPipe() (r, w *os.File, err error) {
	var fds [2]int
	if err := unix.Pipe2(fds[:], unix.O_DIRECT|unix.O_CLOEXEC); err != nil {
		return nil, nil, fmt.Errorf("making a packet-mode pipe: %w", err)
	}
	_, _ = unix.FcntlInt(uintptr(fds[0]), unix.F_SETPIPE_SZ, pipeSize) // A small pipe is slower, and works.
	if u := caller.Sudo(); u != nil {
		_ = unix.Fchown(fds[1], u.UID, u.GID) // Only opening /dev/stderr depends on it.
	}
	return os.NewFile(uintptr(fds[0]), "stderr"), os.NewFile(uintptr(fds[1]), "stderr"), nil
}

func (o Options) dispatch(report string) {
	digits, text, _ := strings.Cut(report[1:], " ")
	if at, err := strconv.ParseInt(digits, 10, 64); err == nil && report[0] == reportLine {
		o.Line(text, recording.Time(at))
	}
}

// Batch lets lines be held back from now on, by up to 255 ms, which spares us a
// wake-up for each. The program's own output is never delayed.
func (r *Relay) Batch(delay time.Duration) {
	_, _ = r.control.Write([]byte{byte(delay.Milliseconds())}) // A relay that has died reports nothing either way.
}

// Finish returns when all that was written so far has been passed on and
// reported. The relay stays for as long as any process holds the pipe.
func (r *Relay) Finish() error {
	err := errors.Join(r.Pipe.Close(), r.control.Close())
	<-r.done
	return err
}
