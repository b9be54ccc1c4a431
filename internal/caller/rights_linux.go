package caller

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// onThread calls f on a thread whose effective IDs and groups are the user's.
// The file system IDs alone would not do: /proc/sys looks at the effective ID,
// and the thread would keep capabilities that open other processes' files.
func (u *User) onThread(f func() error) error {
	groups, err := unix.Getgroups()
	if err != nil {
		return err
	}
	gid := unix.Getegid()
	// The runtime never makes a new thread as a copy of a locked one.
	runtime.LockOSThread()
	defer func() {
		if err := errors.Join(setEffective(sysSetresuid, 0), setGroups(gid, groups)); err != nil {
			panic(fmt.Sprintf("taking root back: %v", err)) // The real ID is root's, so the kernel allows it.
		}
		runtime.UnlockOSThread()
	}()
	if err := errors.Join(setGroups(u.GID, u.Groups), setEffective(sysSetresuid, u.UID)); err != nil {
		return fmt.Errorf("acting as user %d, who called sudo: %w", u.UID, err)
	}
	return f()
}

// setGroups changes this thread only, as unix.Setgroups does.
func setGroups(gid int, groups []int) error {
	if now, err := unix.Getgroups(); err != nil || !slices.Equal(now, groups) {
		if err := unix.Setgroups(groups); err != nil {
			return err
		}
	}
	return setEffective(sysSetresgid, gid)
}

// setEffective changes this thread only. The libraries' functions change them all.
func setEffective(call uintptr, id int) error {
	const unchanged = ^uintptr(0)
	if _, _, errno := unix.RawSyscall(call, unchanged, uintptr(id), unchanged); errno != 0 {
		return errno
	}
	return nil
}

// DropRoot makes the whole process the caller's for good. It is for commands
// that use no meter, probe or cpufreq.
func DropRoot() error {
	u := Sudo()
	if u == nil {
		return nil
	}
	if err := errors.Join(syscall.Setgroups(u.Groups), syscall.Setgid(u.GID), syscall.Setuid(u.UID)); err != nil {
		return fmt.Errorf("becoming user %d, who called sudo: %w", u.UID, err)
	}
	if u.Home == "" {
		return nil
	}
	return os.Setenv("HOME", u.Home) // ConfigDir must give the same answer as before.
}

// inherited returns a copy of the descriptor that a path such as /dev/stdout or
// /dev/fd/63 names, if the process was started with it, and otherwise nil.
func inherited(path string) *os.File {
	fd := slices.Index([]string{"/dev/stdin", "/dev/stdout", "/dev/stderr"}, path)
	if digits, ok := strings.CutPrefix(path, "/dev/fd/"); ok {
		if n, err := strconv.Atoi(digits); err == nil {
			fd = n
		}
	}
	// All that Leadfoot opens itself is closed on exec.
	if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err != nil || flags&unix.FD_CLOEXEC != 0 {
		return nil
	}
	fd, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(fd), path)
}

// copyAccess gives f the owner, group and mode of old, as far as the process may
// and the file system can. FAT, as on a memory stick, has none of them.
func copyAccess(f *os.File, old fs.FileInfo) {
	mode, owner := old.Mode().Perm(), old.Sys().(*syscall.Stat_t)
	if f.Chown(-1, int(owner.Gid)) != nil {
		mode &^= 0o070 &^ (mode << 3) // Another group gets no more than everybody had.
	}
	_ = f.Chmod(mode)
	_ = f.Chown(int(owner.Uid), -1)
}
