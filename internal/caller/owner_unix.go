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
// It returns "" if nobody else may have.
func OthersMayChange(info fs.FileInfo) string {
	me, stat := os.Getuid(), info.Sys().(*syscall.Stat_t)
	if u := sudoer(); u != nil {
		me = u.UID
	}
	owner := strconv.FormatUint(uint64(stat.Uid), 10)
	if entry, err := user.LookupId(owner); err == nil {
		owner = entry.Username
	}
	// Debian gives each user a group of the same name, and lets it write to new files.
	group, err := user.LookupGroupId(strconv.FormatUint(uint64(stat.Gid), 10))
	ownGroup := err == nil && group.Name == owner
	switch mode := info.Mode(); {
	case stat.Uid != 0 && stat.Uid != uint32(me):
		return "belongs to user " + owner
	case mode&fs.ModeSymlink == 0 && (mode&0o002 != 0 || mode&0o020 != 0 && !ownGroup):
		return "can be written by other users"
	}
	return ""
}
