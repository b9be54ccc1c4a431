package boards_test

import (
	"fmt"
	"log"

	"leadfoot/boards"
)

func ExampleLookup() {
	board, err := boards.Lookup("db845c")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(board.Describe().Model)
	for _, d := range board.Describe().Domains {
		fmt.Println(d.CPUs, "up to", d.StepsKHz[len(d.StepsKHz)-1], "kHz")
	}
	// Output:
	// DragonBoard 845c
	// [0 1 2 3] up to 1766400 kHz
	// [4 5 6 7] up to 2803200 kHz
}
