package trial

import (
	"crypto/sha256"
	"fmt"
	"io"

	"leadfoot/internal/caller"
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
