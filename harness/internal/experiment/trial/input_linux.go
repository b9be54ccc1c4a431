package trial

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
)

// An Input is what the program can read from the descriptors that it inherits.
// Every run must find the same there.
type Input struct {
	// Stdin is the program's standard input. Nil is the null device.
	Stdin *os.File
	// Replayed is the part of standard input that each run can read, and is nil
	// unless that is a file with data.
	Replayed *io.SectionReader

	// starts holds the first position of each descriptor that is a file.
	starts map[int]int64
	// pipe is standard input if that is a pipe or a socket.
	pipe *os.File
}

// NewInput looks at stdin, which may be nil, and at the descriptors that our
// parent passed on, as a shell does for 3<file. words are those of the commands.
func NewInput(stdin *os.File, words []string) (*Input, error) {
	in := &Input{starts: map[int]int64{}}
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
		named := slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(word, "/fd/"+entry.Name()) })
		switch kind := info.Mode & unix.S_IFMT; {
		case kind == unix.S_IFREG:
			in.starts[fd], _ = unix.Seek(fd, 0, io.SeekCurrent) // Rewind meets the same error.
		case kind == unix.S_IFIFO && named: // Other pipes, such as make's, are not the program's input.
			return nil, fmt.Errorf("/dev/fd/%d is a pipe, which only the first run could read; "+
				"save its data in a file, and name that", fd)
		}
	}
	return in, in.CheckPipe()
}

func inheritedForReading(fd int) bool {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	mode, modeErr := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	return err == nil && modeErr == nil && flags&unix.FD_CLOEXEC == 0 && mode&unix.O_ACCMODE == unix.O_RDONLY
}

func (in *Input) addStdin(stdin *os.File) error {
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
		in.Stdin = stdin
	case info.IsDir():
		return errors.New("it is a folder; name a file after <")
	default:
		start, err := stdin.Seek(0, io.SeekCurrent)
		if err != nil {
			return err
		}
		if in.Stdin, in.starts[fd] = stdin, start; info.Size() > start {
			in.Replayed = io.NewSectionReader(stdin, start, info.Size()-start)
		}
	}
	return nil
}

// Rewind prepares the files for the next run.
func (in *Input) Rewind() error {
	for fd, start := range in.starts {
		if _, err := unix.Seek(fd, start, io.SeekStart); err != nil {
			return fmt.Errorf("going back to the start of the program's input: %w", err)
		}
	}
	return nil
}

// CheckPipe fails if standard input is a pipe that holds data. An empty one is
// what ssh and many CI systems give. Its data may come late, so ask after each run.
func (in *Input) CheckPipe() error {
	if in.pipe == nil {
		return nil
	}
	if waiting, err := unix.IoctlGetUint32(int(in.pipe.Fd()), unix.TIOCINQ); err == nil && waiting > 0 {
		return errors.New("standard input is a pipe with data, which only one run could read; " +
			"save the data and use < FILE, or use < /dev/null if it is not for the program")
	}
	return nil
}
