package undo

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"

	"leadfoot/governor/internal/cpufreq"
	"leadfoot/internal/linux/journal"
)

// requestsFile holds a Request for each of the journal's settings, in order.
const requestsFile = journal.Folder + "/requests"

// A Request says what the governor last asked of a floor or a ceiling. It lets
// [Restore] tell our limit from another program's, even after a kill. It lies in
// a mapped file, so keeping it up to date costs no system call.
type Request struct {
	// KHz is the limit that we hold, or zero for the one that was found. During
	// a write it is the old one, and NextKHz is the new.
	KHz, NextKHz int32
	// Taken is set once another program has written the limit. It is then theirs.
	Taken bool
}

const requestSize = int(unsafe.Sizeof(Request{}))

func asRequests(b []byte) []Request {
	return unsafe.Slice((*Request)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/requestSize)
}

// MapRequests returns an empty request for each path in the stored journal. They
// last as long as the process.
func MapRequests(tree cpufreq.Tree) (map[string]*Request, error) {
	j := Journal(tree)
	if err := load(j); err != nil {
		return nil, err
	}
	size := len(j.Settings) * requestSize
	if err := tree.Rights().WriteFile(tree.Path(requestsFile), make([]byte, size), 0o644); err != nil {
		return nil, err
	}
	f, err := tree.Rights().OpenFile(tree.Path(requestsFile), os.O_RDWR|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	mapped, err := unix.Mmap(int(f.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_POPULATE)
	if err = errors.Join(err, f.Close()); err != nil {
		return nil, err
	}
	requests := map[string]*Request{}
	for i, s := range j.Settings {
		requests[s.Path] = &asRequests(mapped)[i]
	}
	return requests, nil
}

// ReadRequests returns the stored requests, if there are any.
func ReadRequests(tree cpufreq.Tree) []Request {
	record, _ := tree.Rights().ReadFile(tree.Path(requestsFile))
	return asRequests(record)
}

// keepOurs drops the limits that we do not hold: those that we have lifted, and
// those that another program has set since. Without a record of requests, all
// limits count as ours.
func keepOurs(tree cpufreq.Tree, j *journal.Journal) {
	requests := ReadRequests(tree)
	if len(requests) != len(j.Settings) {
		return
	}
	var ours []journal.Setting
	for i, s := range j.Settings {
		if !isLimit(s) || isOurs(tree, s, requests[i]) {
			ours = append(ours, s)
		}
	}
	j.Settings = ours
}

func isOurs(tree cpufreq.Tree, s journal.Setting, r Request) (ours bool) {
	if r.Taken {
		return false
	}
	held := []string{strconv.Itoa(int(r.KHz)), strconv.Itoa(int(r.NextKHz))}
	// Our last write may not be in effect yet. If it lifted the limit, the wait keeps
	// the next run from taking our limit for the board's.
	await(applyTimeout, func() bool {
		text, err := tree.Read(s.Path)
		ours = err != nil || text == s.Value || slices.Contains(held, text) || isHidden(tree, s, text)
		return ours
	})
	return ours && r != Request{}
}

// isHidden reports whether a limit that reads as text may be the kernel's doing,
// with any request behind it.
func isHidden(tree cpufreq.Tree, s journal.Setting, text string) bool {
	dir := filepath.Dir(s.Path)
	if filepath.Base(s.Path) == cpufreq.Floor {
		return text == tree.Text(dir, cpufreq.Ceiling)
	}
	return tree.Cooling() != ""
}
