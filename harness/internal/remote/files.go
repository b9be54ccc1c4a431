package remote

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/harness/internal/run"
	"leadfoot/harness/internal/run/launch"
	"leadfoot/internal/caller"
	"leadfoot/internal/runtimes"
)

// A fileVersion changes when a file on this machine does.
type fileVersion struct {
	path           string
	size, modified int64
}

// InputDigest returns the digest of a file or a folder on the board.
func (l *Link) InputDigest(path string) (string, error) {
	l.noteData(path)
	a, err := l.ask(question{Op: opInputDigest, Name: path})
	return a.Text, err
}

// store returns the path on the board of a copy of the content, and sends it unless it is there.
func (l *Link) store(name string, content *io.SectionReader) (string, error) {
	whole := func() io.Reader { return io.NewSectionReader(content, 0, content.Size()) }
	digest, ok := strings.CutPrefix(trial.Digest(whole()), "sha256:")
	if !ok {
		return "", fmt.Errorf("%s cannot be read", name)
	}
	q := question{Op: opStore, Name: name, Digest: digest, Size: content.Size()}
	a, err := l.conn.ask(q)
	if err == nil && !a.Yes {
		_, err = io.CopyBuffer(streamWriter{l.conn, opPiece}, whole(), make([]byte, pieceBytes))
		if _, unread := errors.AsType[*os.PathError](err); unread && l.conn.open.Err() == nil {
			return "", err
		}
	}
	if errors.Is(err, errFull) {
		return "", Error{l.fullDisk(name)}
	}
	return a.Text, l.explain(err)
}

// copyIf returns the path on the board of a copy of a file, if this machine has that file and wanted agrees.
// Otherwise it returns path, which then names a file of the board's own.
func (l *Link) copyIf(path string, wanted func(*os.File) (bool, error)) (string, error) {
	info, err := caller.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return path, nil
	}
	version := fileVersion{path, info.Size(), info.ModTime().UnixNano()}
	if known, ok := l.copies[version]; ok {
		return known, nil
	}
	f, err := caller.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close() //nolint:errcheck // It is only read.
	ok, err := wanted(f)
	if ok {
		path, err = l.store(filepath.Base(path), io.NewSectionReader(f, 0, info.Size()))
	}
	if err == nil {
		l.copies[version] = path
	}
	return path, err
}

// asTyped puts the user's own paths in the place of their copies'.
func (l *Link) asTyped(text string) string {
	for file, copied := range l.copies {
		text = strings.ReplaceAll(text, copied, file.path)
	}
	return text
}

// placeCommand returns the command with its program's path on the board. A bare name is for the board's PATH.
func (l *Link) placeCommand(command []string) (_ []string, err error) {
	if len(command) == 0 {
		return nil, nil
	}
	placed := slices.Clone(command)
	if filepath.Base(command[0]) != command[0] {
		placed[0], err = l.copyIf(command[0], l.isProgramToCopy)
	}
	if at := runtimes.CodeAt(command); at > 0 && err == nil {
		placed[at], err = l.copyIf(command[at], l.isCodeToCopy)
	}
	if err != nil {
		return nil, err
	}
	l.noteArguments(placed[1:])
	return placed, nil
}

// isCodeToCopy is for a file that a runtime runs, such as a jar.
func (l *Link) isCodeToCopy(f *os.File) (bool, error) {
	if filepath.IsAbs(f.Name()) {
		if a, err := l.ask(question{Op: opExists, Name: f.Name()}); err != nil || a.Yes {
			return false, err
		}
	}
	info, err := f.Stat()
	return err == nil && runtimes.CanBeMoved(f, info.Size()), err
}

// isProgramToCopy leaves the board its own /bin/sh and /usr/bin/java, although this machine has them too.
func (l *Link) isProgramToCopy(f *os.File) (bool, error) {
	mayRun := l.platform.mayRun(f)
	if _, notGo := buildinfo.Read(f); filepath.IsAbs(f.Name()) && (notGo != nil || !mayRun) {
		if a, err := l.ask(question{Op: opExists, Name: f.Name()}); err != nil || a.Yes {
			return false, err
		}
	}
	if !mayRun {
		return false, fmt.Errorf("%s: %w on %s, which needs a program for linux/%s; build it with %s",
			f.Name(), launch.ErrNotExecutable, l.host, l.platform.GOARCH, l.platform.goBuild())
	}
	return true, nil
}

var errTwoMeters = errors.New("--meter and --local-meter name two meters, and only one can be read; drop one")

// place returns options that the board can use, and copies the files that they name.
func (l *Link) place(o run.Options) (_ options, err error) {
	if o.Command, err = l.placeCommand(o.Command); err != nil {
		return options{}, err
	}
	model, simulated := strings.CutPrefix(o.Board, "sim:")
	if file, _, _ := strings.Cut(model, ","); simulated && strings.ContainsAny(file, `./\`) {
		copied, err := l.copyIf(file, func(*os.File) (bool, error) { return true, nil })
		if err != nil {
			return options{}, err
		}
		o.Board = "sim:" + copied + model[len(file):]
	}
	switch {
	case l.meter == nil:
	case simulated:
		return options{}, fmt.Errorf("%s has a simulated meter of its own, and --local-meter names another; drop one",
			"sim:"+model)
	case o.Meter != "":
		return options{}, errTwoMeters
	default:
		o.Meter, o.MeterElsewhere = "none", true
	}
	// As on this machine, GOGC=400 before the command is meant for the program.
	for _, key := range run.GCSettings {
		if value, ok := os.LookupEnv(key); ok {
			o.Env = append([]string{key + "=" + value}, o.Env...)
		}
	}
	return encodeOptions(o)
}
