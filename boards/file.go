package boards

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"leadfoot/internal/boardfile"
	"leadfoot/internal/caller"
	"leadfoot/internal/text/textfile"
)

const mostBytes = 1 << 20

// Open is like [Lookup] for the profile in a file, which it reads with the caller's rights. The board's
// title ends in a digest of the file, so that runs from before and after an edit are not pooled.
func Open(path string) (*Board, error) {
	// Each run reads the file again, which a pipe does not allow.
	if info, err := caller.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > mostBytes) {
		return nil, fmt.Errorf("%s is not a board profile, which is a regular file of at most 1 MB", path)
	}
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	p := profile{name: path}
	if p.Profile, err = boardfile.Parse(text); err != nil {
		return nil, fmt.Errorf("board profile %s: %w; correct the file (docs/boards.md lists the keys)", path, err)
	}
	p.Title = strings.TrimSpace(fmt.Sprintf("%s (%.4x)", p.Title, sha256.Sum256(text)))
	return p.board(), nil
}
