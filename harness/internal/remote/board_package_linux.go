package remote

import (
	"archive/zip"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"leadfoot/harness/internal/experiment/trial"
)

// unpack makes a test's Dir, which is a folder in the archive, one on the board. It unpacks each archive once.
func (c *copies) unpack(archive string, test *trial.GoTest) error {
	if test == nil {
		return nil
	}
	files := filepath.Join(filepath.Dir(archive), "files")
	test.Dir = filepath.Join(files, test.Dir)
	return c.rights.Do(func() error {
		if _, err := os.Stat(files); err != nil {
			if err := unzip(archive, files); err != nil {
				return c.giveUp(err)
			}
			unix.Sync() // No write may be left to land in a run's readings.
		}
		return os.MkdirAll(test.Dir, 0o700)
	})
}

func unzip(archive, dir string) error {
	r, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	part := dir + ".tmp"
	if err := errors.Join(os.RemoveAll(part), os.CopyFS(part, r), r.Close()); err != nil {
		return err
	}
	return os.Rename(part, dir)
}
