//go:build slow

package main

import (
	"slices"
	"testing"

	"leadfoot/internal/test/testboard"
)

func TestSlowBoardPages(t *testing.T) {
	followPages(t, slices.Concat(testboard.Pis, testboard.DragonBoards), true)
}
