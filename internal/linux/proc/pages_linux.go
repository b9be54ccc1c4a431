package proc

import (
	"debug/elf"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// ReleaseStartPages takes the unchanged pages of this process's executable out of its resident memory. Those that
// it needs again come back from the page cache. Go initialises every linked package, and the kernel maps many pages
// around each one that this touches, so most are never used again.
func ReleaseStartPages() {
	self := Process(os.Getpid())
	program, _ := os.Readlink(self.Exe())
	text, _ := os.ReadFile(self.path("smaps")) // Without it the pages stay.
	for _, m := range unchangedMappings(string(text), program, dataOffset(self.Exe())) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, m[0], m[1]-m[0], unix.MADV_DONTNEED)
	}
}

// dataOffset returns the place in an executable of the first page that is loaded as writable, or zero.
func dataOffset(path string) uint64 {
	file, err := elf.Open(path)
	if err != nil {
		return 0
	}
	defer file.Close() //nolint:errcheck // It is only read.
	i := slices.IndexFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_LOAD && p.Flags&elf.PF_W != 0 })
	if i < 0 {
		return 0
	}
	return file.Progs[i].Off &^ uint64(os.Getpagesize()-1)
}

// unchangedMappings returns the start and the end of each mapping of a program's code and constants that holds only
// what the file does. The loader of a PIE writes to data and then makes it read-only. Sandboxes and emulators do not
// show that in smaps, so all from dataOffset on is left out.
func unchangedMappings(smaps, program string, dataOffset uint64) (all [][2]uintptr) {
	var start, end uintptr
	var readOnly bool
	for line := range strings.Lines(smaps) {
		switch words := strings.Fields(line); {
		case len(words) < 2:
		case !strings.HasSuffix(words[0], ":"):
			var rights string
			var offset uint64
			_, err := fmt.Sscanf(line, "%x-%x %s %x", &start, &end, &rights, &offset)
			readOnly = err == nil && !strings.Contains(rights, "w") && offset < dataOffset &&
				strings.HasSuffix(line, " "+program+"\n")
		// A page that a debugger or a uprobe has written to is anonymous or in swap, and its change would be lost.
		case words[0] == "Anonymous:":
			readOnly = readOnly && words[1] == "0"
		case words[0] == "Swap:" && words[1] == "0" && readOnly && program != "":
			all = append(all, [2]uintptr{start, end})
		}
	}
	return all
}
