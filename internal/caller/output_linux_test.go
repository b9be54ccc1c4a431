package caller

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// holdsOnly checks that the file has the given text, and that nothing is left beside it.
func holdsOnly(t *testing.T, path, want string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if all, _ := os.ReadDir(filepath.Dir(path)); string(text) != want || len(all) != 1 {
		t.Errorf("the file holds %q (%v), want %q; the folder holds %v", text, err, want, all)
	}
}

func TestOutputReplacesWholeOrNotAtAll(t *testing.T) {
	for _, show := range []bool{false, true} {
		for _, want := range []string{"old", "new"} {
			path := filepath.Join(t.TempDir(), "file")
			must(t, os.WriteFile(path, []byte("old"), 0o640))
			o, err := NewOutput(path, OutputOptions{Replace: true})
			must(t, err)
			_, err = o.Write([]byte("new"))
			must(t, err)
			if show {
				must(t, o.Show())
			}
			if text, _ := os.ReadFile(path); (string(text) == "new") != show {
				t.Errorf("shown: %v; the file holds %q", show, text)
			}
			if want == "new" {
				must(t, o.Commit())
			}
			o.Discard()
			holdsOnly(t, path, want)
			if mode := stat(t, path).Mode & 0o777; mode != 0o640 {
				t.Errorf("the mode is %o", mode)
			}
		}
	}
}

func TestOutputReplacesOnlyWhenAsked(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	early, err := NewOutput(path, OutputOptions{})
	must(t, err, WriteFile(path, []byte("precious")))
	_, err = NewOutput(path, OutputOptions{})
	if late := early.Commit(); !errors.Is(err, fs.ErrExist) || !errors.Is(late, fs.ErrExist) {
		t.Errorf("at the start: %v; at the end: %v", err, late)
	}
	holdsOnly(t, path, "precious")
}

func TestOutputKeepsLinkAndOwner(t *testing.T) {
	dir := underSudo(t)
	path, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	must(t, os.WriteFile(path, nil, 0), os.Chown(path, 1234, nobody), os.Chmod(path, 0o660), os.Symlink("file", link))
	must(t, WriteFile(link, []byte("new")), os.Remove(link))
	holdsOnly(t, path, "new")
	if info := stat(t, path); info.Uid != 1234 || info.Gid != nobody || info.Mode&0o777 != 0o660 {
		t.Errorf("the file belongs to %d:%d with mode %o", info.Uid, info.Gid, info.Mode)
	}
}

func TestPrivateFileIsPrivateWhateverItReplaces(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, nil, 0o644), WritePrivate(path, []byte("secret")))
	if mode := stat(t, path).Mode & 0o777; mode != 0o600 {
		t.Errorf("the mode is %o", mode)
	}
}

func TestDescriptorThatRootOpenedIsNotAStream(t *testing.T) {
	path := filepath.Join(underSudo(t), "file")
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	must(t, err)
	name := fmt.Sprint("/dev/fd/", f.Fd())
	_, read := Open(name)
	_, written := NewOutput(name, OutputOptions{Replace: true})
	if must(t, f.Close()); !errors.Is(read, fs.ErrPermission) || !errors.Is(written, fs.ErrPermission) {
		t.Errorf("reading: %v; writing: %v", read, written)
	}
}
