package monitor

import (
	"debug/elf"
	"os"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// Shrink is for a main function, and gives back the memory that only the start of the process needed. The
// packages of all commands have been initialised by then, and those pages of the executable would stay ours
// for months. The kernel maps such a page again if it is needed. The heap is kept small too.
func Shrink() {
	debug.SetGCPercent(75)
	defer debug.FreeOSMemory()
	exe, err := elf.Open("/proc/self/exe")
	if err != nil {
		return
	}
	defer exe.Close() //nolint:errcheck // It was only read.
	page := uint64(os.Getpagesize())
	for _, p := range exe.Progs {
		// A position-independent executable is at other addresses than these.
		if exe.Type == elf.ET_EXEC && p.Type == elf.PT_LOAD && p.Flags&elf.PF_W == 0 {
			start, end := (p.Vaddr+page-1)/page*page, (p.Vaddr+p.Filesz)/page*page
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, uintptr(start), uintptr(max(start, end)-start), unix.MADV_DONTNEED)
		}
	}
}
