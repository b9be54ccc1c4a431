package remote

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"leadfoot/internal/caller"
)

// A placedPackage is the copy on the board of the files that a Go package's benchmarks may read.
type placedPackage struct {
	// archive is the path of a zip file, and dir is the package's folder within it.
	archive, dir string
}

// placePackage sends the files in a package's folder, with its testdata and that of each folder above it in its module.
func (l *Link) placePackage(dir string) (p placedPackage, err error) {
	if known, ok := l.packages[dir]; ok {
		return known, nil
	}
	root := moduleOf(dir)
	inside, err := filepath.Rel(root, dir)
	if err != nil {
		return p, err
	}
	var packed bytes.Buffer
	p.dir = filepath.ToSlash(inside)
	if err := caller.Do(func() error { return packPackage(&packed, os.DirFS(root), p.dir) }); err != nil {
		return p, fmt.Errorf("copying %s to the board: %w", dir, err)
	}
	content := io.NewSectionReader(bytes.NewReader(packed.Bytes()), 0, int64(packed.Len()))
	if p.archive, err = l.store("package.zip", content); err == nil {
		l.packages[dir] = p
	}
	return p, err
}

// moduleOf returns the nearest folder that has a go.mod, or else dir itself.
func moduleOf(dir string) string {
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		if _, err := caller.Stat(filepath.Join(above, "go.mod")); err == nil {
			return above
		}
	}
	return dir
}

func packPackage(out io.Writer, module fs.FS, dir string) error {
	w := zip.NewWriter(out)
	err := packFolder(w, module, dir, false)
	for above := dir; err == nil; above = path.Dir(above) {
		testdata := path.Join(above, "testdata")
		if info, missing := fs.Stat(module, testdata); missing == nil && info.IsDir() {
			err = packFolder(w, module, testdata, true)
		}
		if above == "." {
			break
		}
	}
	return errors.Join(err, w.Close())
}

// packFolder follows links, and leaves out those that lead nowhere. It stores no times, so that the same content is
// sent only once. Hidden files beside the code, such as .env, stay here.
func packFolder(w *zip.Writer, files fs.FS, dir string, isTestdata bool) error {
	entries, err := fs.ReadDir(files, dir)
	for i := 0; i < len(entries) && err == nil; i++ {
		name := path.Join(dir, entries[i].Name())
		switch info, broken := fs.Stat(files, name); {
		case broken != nil, !isTestdata && entries[i].Name()[0] == '.':
		case info.Mode().IsRegular():
			err = packFile(w, files, name, info.Mode())
		case info.IsDir() && isTestdata:
			err = packFolder(w, files, name, true)
		}
	}
	return err
}

func packFile(w *zip.Writer, files fs.FS, name string, mode fs.FileMode) error {
	in, err := files.Open(name)
	if err != nil {
		return err
	}
	header := &zip.FileHeader{Name: name, Method: zip.Deflate}
	header.SetMode(mode)
	out, err := w.CreateHeader(header)
	if err == nil {
		_, err = io.Copy(out, in)
	}
	return errors.Join(err, in.Close())
}
