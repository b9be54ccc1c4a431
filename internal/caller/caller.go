// Package caller knows on whose behalf Leadfoot runs. Under sudo that is the
// user who called sudo: the measured program runs as that user, new files are
// that user's, and settings are found in that user's home.
package caller

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
)

// A User is someone who called sudo.
type User struct {
	UID, GID int
	Groups   []int
	// Name and Home are empty for a user without an entry in /etc/passwd.
	Name, Home string
}

// keepRoot is the variable that turns this package off, so that programs and
// files stay root's.
const keepRoot = "LEADFOOT_AS_ROOT"

// KeepRoot makes the program and the files root's even under sudo. Settings
// are still the calling user's.
func KeepRoot() error { return os.Setenv(keepRoot, "1") }

// Sudo returns the user to act for, or nil if that is the process's own.
func Sudo() *User {
	if os.Getenv(keepRoot) != "" {
		return nil
	}
	return sudoer()
}

func sudoer() *User {
	uid, uidErr := strconv.Atoi(os.Getenv("SUDO_UID"))
	gid, gidErr := strconv.Atoi(os.Getenv("SUDO_GID"))
	if os.Geteuid() != 0 || uidErr != nil || gidErr != nil || uid <= 0 {
		return nil
	}
	u := &User{UID: uid, GID: gid, Groups: []int{gid}}
	entry, err := user.LookupId(strconv.Itoa(uid))
	if err != nil {
		return u
	}
	u.Name, u.Home = entry.Username, entry.HomeDir
	groups, _ := entry.GroupIds() // Without them the primary group remains.
	for _, g := range groups {
		if id, err := strconv.Atoi(g); err == nil && id != gid {
			u.Groups = append(u.Groups, id)
		}
	}
	return u
}

// ConfigDir returns the folder of settings, calibrations and board profiles:
// $LEADFOOT_CONFIG_DIR, or else .config/leadfoot in the caller's home. sudo
// drops XDG_CONFIG_HOME, so following it would give two different answers.
func ConfigDir() (string, error) {
	if dir := os.Getenv("LEADFOOT_CONFIG_DIR"); dir != "" {
		return dir, nil
	}
	if u := sudoer(); u != nil && u.Home != "" {
		return filepath.Join(u.Home, ".config", "leadfoot"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("finding the settings folder: %w; set LEADFOOT_CONFIG_DIR", err)
	}
	return filepath.Join(home, ".config", "leadfoot"), nil
}

// Create makes a new file that belongs to the caller. It refuses an existing
// one unless overwrite is set, and then leaves its owner as it is.
func Create(path string, overwrite bool) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		if overwrite {
			return os.OpenFile(path, os.O_RDWR|os.O_TRUNC, 0)
		}
		return nil, fmt.Errorf("%s: %w; choose another name with -o, or pass --force to replace it", path, fs.ErrExist)
	}
	if err != nil {
		return nil, err
	}
	if u := Sudo(); u != nil {
		_ = f.Chown(u.UID, u.GID) // FAT, as on a memory stick, has no owners.
	}
	return f, nil
}

// MkdirAll is like [os.MkdirAll], and gives the folders it makes to the caller.
func MkdirAll(path string) error {
	path = filepath.Clean(path)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return os.MkdirAll(path, 0o777)
	}
	if parent := filepath.Dir(path); parent != path {
		if err := MkdirAll(parent); err != nil {
			return err
		}
	}
	if err := os.Mkdir(path, 0o777); err != nil {
		return err
	}
	if u := Sudo(); u != nil {
		_ = os.Lchown(path, u.UID, u.GID) // As in Create.
	}
	return nil
}

// WriteFile stores data at path as the caller's file, all at once or not at
// all, replacing what was there.
func WriteFile(path string, data []byte) error {
	f, err := Create(fmt.Sprintf("%s.%d.tmp", path, os.Getpid()), false)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}
