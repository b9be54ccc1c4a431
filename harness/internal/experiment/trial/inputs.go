package trial

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"leadfoot/internal/caller"
)

// ErrPipedInput refuses a standard input that runs cannot share.
var ErrPipedInput = errors.New("standard input is a pipe with data, which only one run could read; " +
	"save the data and use < FILE, or use < /dev/null if it is not for the program")

// Inputs gives the digests of files and folders on this machine. The zero value is ready for use.
type Inputs struct{ known map[string]knownInput }

type knownInput struct {
	// stamp sums up names, sizes and times. While it stays the same, the content is not read again.
	stamp, digest string
}

// InputDigest returns the digest of the content of a file or a folder.
func (in *Inputs) InputDigest(path string) (string, error) {
	stamp, err := digestTree(path, func(_ string, info fs.FileInfo) string {
		return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	})
	if old := in.known[path]; err != nil || stamp == old.stamp {
		return old.digest, err
	}
	digest, err := digestTree(path, func(path string, _ fs.FileInfo) string { return FileDigest(path) })
	if err != nil {
		return "", err
	}
	if in.known == nil {
		in.known = map[string]knownInput{}
	}
	in.known[path] = knownInput{stamp, digest}
	return digest, nil
}

// digestTree returns what ofFile says of a file, or a digest of the names in a folder and of what it says of each.
// It follows links. An empty answer of ofFile means that the file cannot be read.
func digestTree(path string, ofFile func(string, fs.FileInfo) string) (string, error) {
	info, err := caller.Stat(path)
	switch {
	case err != nil:
		return "", err
	case info.Mode().IsRegular():
		if digest := ofFile(path, info); digest != "" {
			return digest, nil
		}
		return "", fmt.Errorf("%s cannot be read", path)
	case !info.IsDir():
		return "", fmt.Errorf("%s is a pipe, a socket or a device", path)
	}
	entries, err := caller.ReadDir(path)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	for _, entry := range entries {
		digest, err := digestTree(filepath.Join(path, entry.Name()), ofFile)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(hash, "%q %s\n", entry.Name(), digest)
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), nil
}
