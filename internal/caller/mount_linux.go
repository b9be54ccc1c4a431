package caller

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// mountMaySetModes reports whether a file is on a drive of Windows's kind, or in a folder that a host shares with its
// virtual machine. All files there usually have one mode, such as 0777.
func mountMaySetModes(file *os.File) bool {
	const ntfs, ntfs3, vboxsf, wsl1 = 0x5346544e, 0x7366746e, 0x786f4256, 0x53464846
	kinds := []uint32{
		unix.MSDOS_SUPER_MAGIC, unix.EXFAT_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC, unix.V9FS_MAGIC,
		ntfs, ntfs3, vboxsf, wsl1,
	}
	var stat unix.Statfs_t
	return unix.Fstatfs(int(file.Fd()), &stat) == nil && slices.Contains(kinds, uint32(stat.Type))
}
