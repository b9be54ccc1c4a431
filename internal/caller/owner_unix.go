//go:build unix

package caller

import (
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// OthersMayChange says why someone but the caller and root may have written a file, in words that follow its name.
// It returns "" if nobody else may have. info is that of the file, or of the link that led to it.
func OthersMayChange(file *os.File, info fs.FileInfo) string {
	return othersMayChange(info, mountMaySetModes(file))
}

func othersMayChange(info fs.FileInfo, mountMaySetModes bool) string {
	me, stat := os.Getuid(), info.Sys().(*syscall.Stat_t)
	if u := sudoer(); u != nil {
		me = u.UID
	}
	owner := strconv.FormatUint(uint64(stat.Uid), 10)
	entry, ownerErr := user.LookupId(owner)
	if ownerErr == nil {
		owner = entry.Username
	}
	// Debian gives each user a group of the same name, and lets it write to new files. Only the numbers are known
	// of a user in a container or in a directory service.
	group, err := user.LookupGroupId(strconv.FormatUint(uint64(stat.Gid), 10))
	ownGroup := err == nil && group.Name == owner || (err != nil || ownerErr != nil) && stat.Gid == stat.Uid
	switch mode := info.Mode(); {
	case stat.Uid != 0 && stat.Uid != uint32(me):
		return "belongs to user " + owner
	// Such a mode says nothing of who uses the file, and chmod cannot change it. A mount makes all files executable.
	case mode&fs.ModeSymlink != 0, mountMaySetModes && mode&0o100 != 0:
	case mode&0o002 != 0 || mode&0o020 != 0 && !ownGroup:
		return "can be written by other users"
	}
	return ""
}
