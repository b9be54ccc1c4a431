package monitor

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/caller"
	"leadfoot/recording"
)

const (
	// LeastKeepBytes is the smallest limit of a folder.
	LeastKeepBytes = 100_000
	// blockBytes is the unit in which file systems give room.
	blockBytes = 4096
)

// A folder keeps pieces under a limit of size, by deleting the oldest before each write that needs room.
// It never syncs a file, so the kernel gathers the writes of half a minute. One piece is written at a time.
type folder struct {
	path  string
	limit int64
	tell  func(string)
	setUp func(bool)
	lock  *os.File

	// older has the pieces before the one under way, the oldest first, and olderBytes is their room.
	older      []storedPiece
	olderBytes int64
	number     int64
	failing    bool
}

type storedPiece struct {
	path  string
	bytes int64
}

func openFolder(path string, limit int64, tell func(string), setUp func(bool)) (*folder, error) {
	d := &folder{path: path, limit: limit, tell: tell, setUp: setUp}
	setUp(true)
	if err := d.prepare(); isFull(err) {
		d.fail(err)
	} else if err != nil {
		d.close()
		return nil, fmt.Errorf("--keep: %w; choose another folder", err)
	}
	return d, nil
}

func isFull(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }

// pieceBytes is small enough that deleting a piece loses little of what is kept.
func (d *folder) pieceBytes() int { return int(min(d.limit/8, 1<<30)) }

func (d *folder) close() {
	if d.lock != nil {
		_ = d.lock.Close() // It was only locked.
	}
}

// prepare makes, locks and lists the folder. A user may have deleted it, or some pieces, since the last time.
func (d *folder) prepare() error {
	if err := caller.MkdirAll(d.path); err != nil {
		return err
	}
	if err := d.takeLock(); err != nil {
		return err
	}
	entries, err := caller.ReadDir(d.path)
	if err != nil {
		return err
	}
	d.older, d.olderBytes = d.older[:0], 0
	for _, p := range recording.Pieces(entries) {
		d.number = max(d.number, p.Number)
		path := filepath.Join(d.path, p.Name)
		if info, err := caller.Lstat(path); err == nil && info.Mode().IsRegular() {
			d.older = append(d.older, storedPiece{path, roomFor(info.Size())})
			d.olderBytes += roomFor(info.Size())
		}
	}
	return nil
}

func (d *folder) takeLock() error {
	dir, err := caller.Open(d.path)
	if err != nil {
		return err
	}
	d.close()
	d.lock = dir
	if err = unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		return fmt.Errorf("another monitor keeps its recordings in %s", d.path)
	}
	return err
}

func roomFor(size int64) int64 { return (size + blockBytes - 1) / blockBytes * blockBytes }

// makeRoom deletes the oldest pieces until the one under way can have this size.
func (d *folder) makeRoom(size int64) error {
	if roomFor(size) > d.limit {
		return errors.New("one piece is larger than --keep-size")
	}
	for d.olderBytes+roomFor(size) > d.limit {
		oldest := d.older[0]
		if isPiece(oldest.path) {
			if err := caller.Remove(oldest.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		d.older, d.olderBytes = d.older[1:], d.olderBytes-oldest.bytes
	}
	return nil
}

// isPiece reports whether a monitor wrote a file that has a piece's name. A power cut can leave one empty.
func isPiece(path string) bool {
	file, err := caller.Open(path)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // It was only read.
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return err == nil
	}
	f, err := recording.NewFile(file, info.Size())
	return err == nil && f.Header.Piece
}

func (d *folder) fail(err error) {
	if d.setUp(false); d.failing {
		return
	}
	d.failing = true
	advice := ""
	if isFull(err) {
		advice = " The disk is full: free some space, or lower --keep-size."
	}
	d.tell(fmt.Sprintf("Recordings are not being kept: %v.%s "+
		"The metrics go on, and keeping is tried again within five minutes.", err, advice))
}

// create starts the next piece, or returns nil if it cannot.
func (d *folder) create(start time.Time) io.WriteCloser {
	if err := d.prepare(); err != nil {
		d.fail(err)
		return nil
	}
	d.number++
	file, err := caller.Create(filepath.Join(d.path, recording.PieceName(d.number, start)))
	if err != nil {
		d.fail(err)
		return nil
	}
	return &pieceFile{folder: d, file: file}
}

// A pieceFile is the piece under way.
type pieceFile struct {
	folder *folder
	file   *os.File
	size   int64
}

func (p *pieceFile) Write(data []byte) (n int, err error) {
	d := p.folder
	if err = d.makeRoom(p.size + int64(len(data))); err == nil {
		n, err = p.file.Write(data)
	}
	if err != nil {
		_ = p.file.Truncate(p.size) // If this fails too, a reader leaves out the part of a block.
		d.fail(err)
		return 0, err
	}
	if p.size += int64(n); d.failing {
		d.failing = false
		d.setUp(true)
		d.tell("Recordings are being kept again.")
	}
	return n, nil
}

func (p *pieceFile) Close() error {
	err := p.file.Close()
	if p.size == 0 {
		_ = caller.Remove(p.file.Name()) // An empty file that stays is deleted in its turn.
	} else if err != nil {
		p.folder.fail(err)
	}
	return err
}
