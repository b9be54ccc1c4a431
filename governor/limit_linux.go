package governor

import (
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"leadfoot/governor/internal/cpufreq"
	"leadfoot/governor/internal/undo"
)

// A limitFile is a setting that the governor writes until another program does.
type limitFile struct {
	file *cpufreq.Attribute
	// found is its value before the run, in kHz.
	found   int
	request *undo.Request
	writers *cpufreq.Writers
}

// limitFiles opens the settings in the stored journal.
type limitFiles struct {
	tree     cpufreq.Tree
	requests map[string]*undo.Request
	writers  *cpufreq.Writers
}

func openLimitFiles(tree cpufreq.Tree) (f limitFiles, err error) {
	f.tree = tree
	if f.requests, err = undo.MapRequests(tree); err == nil {
		f.writers, err = cpufreq.NewWriters()
	}
	return f, err
}

// open returns a file that stays open for the process's life.
func (f limitFiles) open(dir, name string, found int) (*limitFile, error) {
	file, err := cpufreq.Open(f.tree.Path(dir, name), unix.O_WRONLY)
	if err != nil {
		return nil, err
	}
	l := &limitFile{file: file, found: found, request: f.requests[filepath.Join(dir, name)], writers: f.writers}
	if name == cpufreq.SetSpeed {
		return l, nil // It is no limit, and the kernel keeps it within everyone's.
	}
	if err := f.writers.Watch(file, &l.request.Taken); err != nil {
		return nil, err
	}
	// Another program may have written since the settings were read.
	text, err := f.tree.Read(dir, name)
	l.request.Taken = text != strconv.Itoa(found) && f.tree.Cooling() == ""
	return l, err
}

// taken reports whether another program had written the file by the last look.
func (l *limitFile) taken() bool { return l != nil && l.request.Taken }

// set does nothing to a file that is taken. It does not allocate unless it fails.
func (l *limitFile) set(kHz int) error {
	if l.request.NextKHz = int32(kHz); kHz == l.found {
		l.request.NextKHz = 0
	}
	if l.writers.Look(nil); l.request.Taken {
		return nil
	}
	err := l.file.SetKHz(kHz)
	l.writers.Look(&l.request.Taken)
	if err == nil {
		l.request.KHz = l.request.NextKHz
	}
	return err
}
