package local

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"leadfoot/harness/internal/experiment/trial"
)

// An input is what the program can read from the descriptors that it inherits.
// Every run must find the same there.
type input struct {
	// stdin is the program's standard input. Nil is the null device.
	stdin *os.File
	// replayed is the part of standard input that each run can read, and is nil
	// unless that is a file with data.
	replayed *io.SectionReader

	// starts holds the first position of each descriptor that is a file.
	starts map[int]int64
	// pipe is standard input if that is a pipe or a socket.
	pipe *os.File
	// otherPipes lists the other descriptors that are pipes.
	otherPipes []int
}

// newInput looks at stdin, which may be nil, and at the descriptors that our
// parent passed on, as a shell does for 3<file.
func newInput(stdin *os.File) (*input, error) {
	in := &input{starts: map[int]int64{}}
	if err := in.addStdin(stdin); err != nil {
		return nil, fmt.Errorf("standard input: %w", err)
	}
	open, _ := os.ReadDir("/proc/self/fd") // Without /proc nothing is passed on.
	for _, entry := range open {
		fd, _ := strconv.Atoi(entry.Name())
		var info unix.Stat_t
		if fd <= 2 || !inheritedForReading(fd) || unix.Fstat(fd, &info) != nil {
			continue
		}
		switch info.Mode & unix.S_IFMT {
		case unix.S_IFREG:
			in.starts[fd], _ = unix.Seek(fd, 0, io.SeekCurrent) // rewind meets the same error.
		case unix.S_IFIFO:
			in.otherPipes = append(in.otherPipes, fd)
		}
	}
	return in, in.checkPipe()
}

// checkCommand refuses a command that names an inherited pipe. Other pipes, such as make's, are not its input.
func (in *input) checkCommand(words []string) error {
	for _, fd := range in.otherPipes {
		path := fmt.Sprint("/fd/", fd)
		if slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(word, path) }) {
			return fmt.Errorf("/dev/fd/%d is a pipe, which only the first run could read; "+
				"save its data in a file, and name that", fd)
		}
	}
	return nil
}

// digest is that of standard input, and is empty unless that is a file with data.
func (in *input) digest() string {
	if in.replayed == nil {
		return ""
	}
	return trial.Digest(io.NewSectionReader(in.replayed, 0, in.replayed.Size()))
}

func inheritedForReading(fd int) bool {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	mode, modeErr := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	return err == nil && modeErr == nil && flags&unix.FD_CLOEXEC == 0 && mode&unix.O_ACCMODE == unix.O_RDONLY
}

func (in *input) addStdin(stdin *os.File) error {
	if stdin == nil {
		return nil
	}
	info, err := stdin.Stat()
	if err != nil {
		return err
	}
	null, _ := os.Stat(os.DevNull) // Without it, no file is the same.
	switch fd := int(stdin.Fd()); {
	case term.IsTerminal(fd), os.SameFile(info, null):
	case info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0:
		in.pipe = stdin
	case info.Mode()&os.ModeCharDevice != 0: // Such as /dev/zero.
		in.stdin = stdin
	case info.IsDir():
		return errors.New("it is a folder; name a file after <")
	default:
		start, err := stdin.Seek(0, io.SeekCurrent)
		if err != nil {
			return err
		}
		if in.stdin, in.starts[fd] = stdin, start; info.Size() > start {
			in.replayed = io.NewSectionReader(stdin, start, info.Size()-start)
		}
	}
	return nil
}

// rewind prepares the files for the next run.
func (in *input) rewind() error {
	for fd, start := range in.starts {
		if _, err := unix.Seek(fd, start, io.SeekStart); err != nil {
			return fmt.Errorf("going back to the start of the program's input: %w", err)
		}
	}
	return nil
}

// checkPipe fails if standard input is a pipe that holds data. An empty one is
// what ssh and many CI systems give. Its data may come late, so ask after each run.
func (in *input) checkPipe() error {
	if in.pipe == nil {
		return nil
	}
	if waiting, err := unix.IoctlGetUint32(int(in.pipe.Fd()), unix.TIOCINQ); err == nil && waiting > 0 {
		return trial.ErrPipedInput
	}
	return nil
}
