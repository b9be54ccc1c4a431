package experiment

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path/filepath"

	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/internal/caller"
)

// A pinnedInput is a file or a folder whose content must be the same in every run.
type pinnedInput struct {
	path, digest string
	// stamp sums up names, sizes and times. While it stays the same, the content is not read again.
	stamp string
}

func pinInput(path string) (*pinnedInput, error) {
	in := &pinnedInput{path: filepath.Clean(path)}
	return in, in.check()
}

// check fails if the content is not what it was at the first check.
func (in *pinnedInput) check() error {
	stamp, err := digestTree(in.path, func(_ string, info fs.FileInfo) string {
		return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	})
	digest := in.digest
	if err == nil && stamp != in.stamp {
		digest, err = digestTree(in.path, func(path string, _ fs.FileInfo) string { return trial.FileDigest(path) })
	}
	switch {
	case err != nil:
		return fmt.Errorf("--input: %w; name a file or a folder that you can read", err)
	case in.digest != "" && digest != in.digest:
		return fmt.Errorf("the input %s has changed; put it back, "+
			"and keep the program's output and the experiment's folder outside it", in.path)
	}
	in.stamp, in.digest = stamp, digest
	return nil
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

func (x *experiment) checkInputs() error {
	for _, in := range x.inputs {
		if err := in.check(); err != nil {
			return err
		}
	}
	return nil
}
