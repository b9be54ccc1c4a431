package proc

import (
	"fmt"
	"os"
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
	var start, end uintptr
	var readOnly bool
	for line := range strings.Lines(string(text)) {
		switch words := strings.Fields(line); {
		case len(words) < 2:
		case !strings.HasSuffix(words[0], ":"):
			_, err := fmt.Sscanf(words[0], "%x-%x", &start, &end)
			readOnly = err == nil && !strings.Contains(words[1], "w") && strings.HasSuffix(line, " "+program+"\n")
		// A page that the loader or a debugger has written to is anonymous or in swap, and its change would be lost.
		case words[0] == "Anonymous:":
			readOnly = readOnly && words[1] == "0"
		case words[0] == "Swap:" && words[1] == "0" && readOnly && program != "":
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
		}
	}
}
