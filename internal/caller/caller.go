// Package caller knows on whose behalf Leadfoot runs. Under sudo that is the
// user who called sudo: the measured program runs as that user, settings are
// found in that user's home, and paths are opened with that user's rights.
//
// Use this package in place of package os for every path that a flag, a settings
// file or a plan can name. Without sudo its functions do what those of os do.
package caller

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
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

// Environ returns the variables by which a helper process acts for the same user.
func Environ() []string {
	u := Sudo()
	if u == nil {
		return nil
	}
	return []string{fmt.Sprint("SUDO_UID=", u.UID), fmt.Sprint("SUDO_GID=", u.GID)}
}

// sudoer looks at the real user ID, which [Do] leaves as it is.
func sudoer() *User {
	uid, uidErr := strconv.Atoi(os.Getenv("SUDO_UID"))
	gid, gidErr := strconv.Atoi(os.Getenv("SUDO_GID"))
	if os.Getuid() != 0 || uidErr != nil || gidErr != nil || uid <= 0 {
		return nil
	}
	known.Lock()
	defer known.Unlock()
	if u := known.user; u == nil || u.UID != uid || u.GID != gid {
		known.user = lookUp(uid, gid)
	}
	return known.user
}

// known saves reading /etc/passwd and /etc/group again for every path.
var known struct {
	sync.Mutex
	user *User
}

func lookUp(uid, gid int) *User {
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
