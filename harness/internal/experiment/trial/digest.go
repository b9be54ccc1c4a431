package trial

import (
	"crypto/sha256"
	"fmt"
	"io"
	"time"

	"leadfoot/internal/caller"
	"leadfoot/recording"
)

// Digest is empty for what cannot be read.
func Digest(r io.Reader) string {
	hash := sha256.New()
	if _, err := io.Copy(hash, r); err != nil {
		return ""
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

// FileDigest is the [Digest] of a user's file.
func FileDigest(path string) string {
	f, err := caller.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close() //nolint:errcheck // It is only read.
	return Digest(f)
}

// buildOf identifies the executable that a run observed. An old recording has a
// digest of the command's file alone. If the Go program behind that was written
// after the run, the result is a value that no later run has.
func buildOf(program recording.Program, note recording.Trial, made time.Time) string {
	if program.Digest != "" || program.GoVersion == "" {
		return program.Digest
	}
	info, err := caller.Stat(program.Path)
	if err == nil && info.ModTime().After(made) && FileDigest(program.Path) != note.ProgramDigest {
		return "replaced since"
	}
	return ""
}
