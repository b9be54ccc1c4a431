package pauses

import (
	"bufio"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"leadfoot/internal/hotspot/perfdata"
	"leadfoot/internal/linux/proc"
)

// IsLauncher reports whether a file is java, or one of the JDK's tools such as javac.
func IsLauncher(path string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // It was only read.
	needed, _ := file.ImportedLibraries()
	return slices.Contains(needed, "libjli.so")
}

// IsJVM reports whether a process is a HotSpot JVM, or may be about to become one. A program with a
// launcher of its own is known only once it has loaded the JVM.
func IsJVM(pid int) bool {
	loaded := findMappings(pid, libraries)
	if slices.ContainsFunc(loaded, func(m mapping) bool { return strings.Contains(m.path, openJ9) }) {
		return false
	}
	return len(loaded) > 0 || IsLauncher(proc.Process(pid).Exe())
}

// openJ9 starts the name of a library of that other JVM, which has the same launcher.
const openJ9 = "/libj9vm"

// The names of the files that a JVM maps. A cleaner of /tmp may have deleted its counters.
var (
	libraries    = regexp.MustCompile(`(/libjvm|` + openJ9 + `\d+)\.so( \(deleted\))?$`)
	countersFile = regexp.MustCompile(`/hsperfdata_[^/]+/(\d+)( \(deleted\))?$`)
)

// A mapping is a file in a process's memory.
type mapping struct {
	start, end, inode uint64
	permissions, path string
}

// findMappings returns those whose path matches.
func findMappings(pid int, path *regexp.Regexp) (found []mapping) {
	maps, err := os.Open(fmt.Sprintf("/proc/%d/maps", pid))
	if err != nil {
		return nil
	}
	defer maps.Close() //nolint:errcheck // It was only read.
	for lines := bufio.NewScanner(maps); lines.Scan(); {
		fields, rest, hasPath := strings.Cut(lines.Text(), "/")
		if !hasPath || !path.MatchString("/"+rest) {
			continue
		}
		m := mapping{path: "/" + rest}
		var offset, device string
		if _, err := fmt.Sscanf(fields, "%x-%x %s %s %s %d",
			&m.start, &m.end, &m.permissions, &offset, &device, &m.inode); err == nil {
			found = append(found, m)
		}
	}
	return found
}

// findCounters returns the JVM's own counters. A tool such as jstat also maps those of
// other JVMs, but only to read them.
func findCounters(pid int) (mapping, bool) {
	for _, m := range findMappings(pid, countersFile) {
		if m.permissions == "rw-s" && m.end-m.start <= perfdata.MaxBytes {
			return m, true
		}
	}
	return mapping{}, false
}

// open returns a descriptor from which the mapping can be read, and where it starts in that. The file
// itself is best, since it can still be read after the process has ended. If it was deleted, or the path
// leads elsewhere, the process's memory serves.
func (m mapping) open(pid int) (fd int, offset int64, err error) {
	folder := "/proc/" + strconv.Itoa(pid)
	mapped := fmt.Sprintf("%s/map_files/%x-%x", folder, m.start, m.end) // Only root may follow it.
	for _, path := range []string{folder + "/root" + m.path, mapped} {
		if fd, err := m.openFile(path); err == nil {
			return fd, 0, nil
		}
	}
	fd, err = unix.Open(folder+"/mem", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	return fd, int64(m.start), err
}

// openFile looks before it opens. The path is the measured user's to change, and to open a
// device or a pipe with root's rights could block or do harm.
func (m mapping) openFile(path string) (int, error) {
	found, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	defer unix.Close(found) //nolint:errcheck // It gives no access.
	var stat unix.Stat_t
	if err := unix.Fstat(found, &stat); err != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Ino != m.inode {
		return -1, errors.New("another file is in its place")
	}
	return unix.Open("/proc/self/fd/"+strconv.Itoa(found), unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
}
