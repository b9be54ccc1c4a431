package analysis

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"leadfoot/analysis/internal/measure"
	"leadfoot/internal/caller"
	"leadfoot/recording"
)

type (
	// Stretch chooses some of a recording's time. The zero value is all of it.
	Stretch = measure.Stretch
	// Bound is one end of a Stretch.
	Bound = measure.Bound
)

// ParseBound reads an offset such as "90s", or a time such as "14:05" or "2026-03-14T14:05:30Z".
// A time without a zone is local.
func ParseBound(text string) (*Bound, error) { return measure.ParseBound(text, time.Local) }

// Summarize is like [Analyze], for a stretch of a recording of any length. Its memory does not grow
// with the number of cycles, because the report's Cycles may be empty. The Write methods still give
// every cycle, and read f again for that.
func Summarize(f *recording.File, s Stretch) (*Report, error) {
	if f.Header.Piece {
		open := func() (*recording.File, error) { return f, nil }
		return summarizePieces([]measure.Piece{{Name: "the piece", Open: open}}, s)
	}
	a, err := measure.Open(f)
	if err != nil {
		return nil, err
	}
	r, err := a.ReadStretch(s)
	if err != nil {
		return nil, err
	}
	return newReport(r, a), nil
}

func summarizePieces(pieces []measure.Piece, s Stretch) (*Report, error) {
	r, series, err := measure.ReadPieces(pieces, s)
	if err != nil {
		return nil, err
	}
	return &Report{Run: *r, series: series}, nil
}

// Pieces are the recordings that a monitor has kept in a folder. It may still be adding and deleting some.
type Pieces struct {
	pieces []measure.Piece
	// held are the oldest, which stay open because they may be deleted. latest is any other that is open.
	held   []*os.File
	latest *os.File
}

// heldPieces is far below any limit on open files.
const heldPieces = 64

// OpenPieces returns nil for a folder that has none. Otherwise the caller calls Close.
func OpenPieces(dir string) (*Pieces, error) {
	entries, err := caller.ReadDir(dir)
	names := recording.Pieces(entries)
	if err != nil || len(names) == 0 {
		return nil, err
	}
	p := &Pieces{}
	for _, piece := range names {
		p.pieces = append(p.pieces, measure.Piece{Name: piece.Name, Open: p.opener(filepath.Join(dir, piece.Name))})
	}
	return p, nil
}

// opener returns what opens a piece with the size that it had the first time.
func (p *Pieces) opener(path string) func() (*recording.File, error) {
	var held *os.File
	size := int64(-1)
	return func() (f *recording.File, err error) {
		if size < 0 {
			info, err := caller.Stat(path)
			if err != nil {
				return nil, err
			}
			if !info.Mode().IsRegular() {
				return nil, recording.ErrNotRecording
			}
			size = info.Size()
		}
		file := held
		if file == nil {
			if file, err = caller.Open(path); err != nil {
				return nil, err
			}
			if len(p.held) < heldPieces {
				held, p.held = file, append(p.held, file)
			} else {
				_ = p.latest.Close() // It was only read, or is nil.
				p.latest = file
			}
		}
		return recording.NewFile(file, size)
	}
}

// Summarize is like the function of that name, for all pieces together. Keep them open for the Write methods.
func (p *Pieces) Summarize(s Stretch) (*Report, error) { return summarizePieces(p.pieces, s) }

// Close releases the files.
func (p *Pieces) Close() (err error) {
	for _, file := range slices.Concat(p.held, []*os.File{p.latest}) {
		if file != nil {
			err = errors.Join(err, file.Close())
		}
	}
	return err
}
