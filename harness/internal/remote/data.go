package remote

import (
	"fmt"
	"path/filepath"
	"strings"

	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/internal/caller"
)

// A program's data is not copied: an argument that names a file of this machine may as well be an output, a secret,
// or just a word. But a user who meant that file must not measure a missing or an old one without knowing.

// mostCompared is the size of the largest file that is compared. A board's card needs seconds for it.
const mostCompared = 64 << 20

// noteArguments calls noteData for each argument, and for the value in one such as -in=FILE.
func (l *Link) noteArguments(args []string) {
	for _, arg := range args {
		l.noteData(arg)
		if _, value, ok := strings.Cut(arg, "="); ok {
			l.noteData(value)
		}
	}
}

// noteData tells the user, once, if a path names something on this machine that is not the same on the board.
func (l *Link) noteData(path string) {
	if _, noted := l.noted.LoadOrStore(path, true); noted {
		return
	}
	if fault := l.unlikeOnBoard(path); fault != "" {
		l.tell(fmt.Sprintf("%s %s, and Leadfoot does not copy data. If the program needs the one on this machine, "+
			"copy it with scp or rsync. A relative path starts from your home on the board.", path, fault))
	}
}

// unlikeOnBoard is empty if it finds no difference. It leaves a lost link to the next question.
func (l *Link) unlikeOnBoard(path string) string {
	info, err := caller.Stat(path)
	if err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return ""
	}
	if a, err := l.ask(question{Op: opExists, Name: path}); err == nil && !a.Yes {
		return "is not on " + l.host
	}
	// An absolute path that both machines have, such as /etc/hosts, is meant to be each one's own.
	if info.IsDir() || filepath.IsAbs(path) || info.Size() > mostCompared {
		return ""
	}
	if a, err := l.ask(question{Op: opInputDigest, Name: path}); err == nil && a.Text != trial.FileDigest(path) {
		return "has other content on " + l.host
	}
	return ""
}
