package caller

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"syscall"
	"testing"

	"leadfoot/internal/testenv"
)

func TestUnderSudoFilesAndSettingsAreTheCallers(t *testing.T) {
	testenv.NeedRoot(t, "acting as sudo does")
	nobody, err := user.LookupId("65534")
	if err != nil {
		t.Fatal(err)
	}
	for key, value := range map[string]string{"SUDO_UID": "65534", "SUDO_GID": "65534", "LEADFOOT_CONFIG_DIR": "", keepRoot: ""} {
		t.Setenv(key, value)
	}
	top := filepath.Join(t.TempDir(), "new")
	path := filepath.Join(top, "deeper", "file")
	if err := errors.Join(MkdirAll(filepath.Dir(path)), WriteFile(path, nil)); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]uint32{filepath.Dir(top): 0, top: 65534, path: 65534} {
		var info syscall.Stat_t
		if err := syscall.Stat(name, &info); err != nil || info.Uid != want {
			t.Errorf("%s is user %d's, %v", name, info.Uid, err)
		}
	}
	if err := KeepRoot(); err != nil || Sudo() != nil {
		t.Errorf("after KeepRoot: %v, %v", Sudo(), err)
	}
	if dir, err := ConfigDir(); dir != filepath.Join(nobody.HomeDir, ".config", "leadfoot") {
		t.Errorf("settings are in %q, %v", dir, err)
	}
}

func TestCreateReplacesOnlyWhenAsked(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := WriteFile(path, []byte("precious")); err != nil {
		t.Fatal(err)
	}
	_, err := Create(path, false)
	if kept, _ := os.ReadFile(path); !errors.Is(err, fs.ErrExist) || string(kept) != "precious" {
		t.Errorf("%v; the file holds %q", err, kept)
	}
	f, err := Create(path, true)
	if err != nil {
		t.Fatal(err)
	}
	if kept, _ := os.ReadFile(path); f.Close() != nil || len(kept) != 0 {
		t.Errorf("the file holds %q", kept)
	}
}
