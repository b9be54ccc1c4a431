package recording

import (
	"cmp"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// A Piece is a file in a folder of recordings that follow each other in time.
type Piece struct {
	Name string
	// Number gives the order. The wall clock cannot, because a board's clock can be set back.
	Number int64
}

// PieceName returns the file's name for the piece with a number, which begins at the given time.
func PieceName(number int64, start time.Time) string {
	return fmt.Sprintf("piece-%08d-%s.lfr", number, start.UTC().Format("20060102T150405Z"))
}

var pieceName = regexp.MustCompile(`^piece-(\d{8,18})-\d{8}T\d{6}Z\.lfr$`)

// Pieces returns the pieces among the entries of a folder, the oldest first.
func Pieces(entries []fs.DirEntry) (pieces []Piece) {
	for _, e := range entries {
		if m := pieceName.FindStringSubmatch(e.Name()); m != nil && !e.IsDir() {
			number, _ := strconv.ParseInt(m[1], 10, 64) // The pattern allows only numbers that fit.
			pieces = append(pieces, Piece{e.Name(), number})
		}
	}
	slices.SortStableFunc(pieces, func(a, b Piece) int { return cmp.Compare(a.Number, b.Number) })
	return pieces
}
