package sim

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"leadfoot/boards"
	"leadfoot/internal/boardfile"
)

// Lookup returns the board that follows "sim:". That is the profile of that name, or else the one in that file.
// The board has a model.
func Lookup(name string) (*boards.Board, error) {
	all, err := boards.All()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, board := range all {
		switch {
		case board.Profile().Model == nil:
		case board.Describe().Name == name:
			return board, nil
		default:
			names = append(names, "sim:"+board.Describe().Name)
		}
	}
	board, err := boards.Open(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no simulated board %q: choose from %s, "+
			`or name a file that "leadfoot model" wrote`, "sim:"+name, strings.Join(names, ", "))
	case err == nil && board.Profile().Model == nil:
		return nil, fmt.Errorf(`%s has no [model] table to simulate; "leadfoot model -o FILE" writes one`, name)
	}
	return board, err
}

// Profile returns the profile of the board that [Lookup] finds.
func Profile(name string) (boardfile.Profile, error) {
	board, err := Lookup(name)
	if err != nil {
		return boardfile.Profile{}, err
	}
	return board.Profile(), nil
}
