package caller

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"

	"leadfoot/internal/test/testenv"
)

const nobody = 65534

// underSudo acts as if nobody had called sudo, and returns a folder that all may write to.
func underSudo(t *testing.T) string {
	t.Helper()
	testenv.NeedRoot(t, "acting as sudo does")
	dir := t.TempDir()
	must(t, os.Chmod(filepath.Dir(dir), 0o755), os.Chmod(dir, 0o777))
	t.Setenv("SUDO_UID", "65534")
	t.Setenv("SUDO_GID", "65534")
	t.Setenv("LEADFOOT_CONFIG_DIR", "")
	t.Setenv(keepRoot, "")
	return dir
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func stat(t *testing.T, path string) (info syscall.Stat_t) {
	t.Helper()
	must(t, syscall.Stat(path, &info))
	return info
}

func TestUnderSudoFilesAndSettingsAreTheCallers(t *testing.T) {
	top := filepath.Join(underSudo(t), "new")
	entry, err := user.LookupId("65534")
	path := filepath.Join(top, "deeper", "file")
	must(t, err, MkdirAll(filepath.Dir(path)), WriteFile(path, nil))
	for name, want := range map[string]uint32{filepath.Dir(top): 0, top: nobody, path: nobody} {
		if info := stat(t, name); info.Uid != want || info.Gid != want {
			t.Errorf("%s belongs to %d:%d", name, info.Uid, info.Gid)
		}
	}
	if err := KeepRoot(); err != nil || Sudo() != nil {
		t.Errorf("after KeepRoot: %v, %v", Sudo(), err)
	}
	if dir, err := ConfigDir(); dir != filepath.Join(entry.HomeDir, ".config", "leadfoot") {
		t.Errorf("settings are in %q, %v", dir, err)
	}
}

func TestUnderSudoRootsFilesAreOutOfReach(t *testing.T) {
	dir := underSudo(t)
	secret, link, folder := filepath.Join(dir, "secret"), filepath.Join(dir, "link"), filepath.Join(dir, "folder")
	must(t, os.WriteFile(secret, []byte("root's"), 0o660), os.Chmod(secret, 0o660), os.Symlink(secret, link))
	must(t, os.Mkdir(folder, 0o700))
	_, read := ReadFile(secret)
	_, listed := ReadDir(folder)
	_, inTree := Tree(dir).ReadFile(link)
	for what, err := range map[string]error{
		"reading": read, "listing": listed, "reading in a tree": inTree,
		"replacing":                WriteFile(secret, nil),
		"replacing through a link": WriteFile(link, nil),
		"making a folder":          MkdirAll(filepath.Join(folder, "new")),
		"a nested call": Do(func() error {
			_ = Do(func() error {
				return nil
			})
			return os.Truncate(secret, 0)
		}),
	} {
		if !errors.Is(err, fs.ErrPermission) {
			t.Errorf("%s: %v", what, err)
		}
	}
	if text, err := Tree("/").ReadFile(secret); string(text) != "root's" {
		t.Errorf("root reads %q, %v", text, err)
	}
}

func TestOtherGoroutinesKeepRoot(t *testing.T) {
	underSudo(t)
	groups, err := os.Getgroups()
	must(t, err)
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			for range 50 {
				_ = Do(func() error {
					other := make(chan int)
					go func() { other <- os.Geteuid() }()
					if theirs, ours := <-other, os.Geteuid(); theirs != 0 || ours != nobody {
						t.Errorf("this goroutine is user %d, and another %d", ours, theirs)
					}
					return nil
				})
				if now, _ := os.Getgroups(); os.Geteuid() != 0 || os.Getegid() != 0 || !slices.Equal(now, groups) {
					t.Errorf("afterwards we are %d:%d in %v", os.Geteuid(), os.Getegid(), now)
				}
			}
		})
	}
	all.Wait()
}
