package main

import (
	"fmt"
	"runtime/debug"
)

var keptValue interface{}

// everyKind allocates objects with and without pointers, of sizes that the compiler knows and
// that it does not, from the smallest to a large one. It returns their number and their bytes.
//
//go:noinline
func everyKind(n int) (objects, bytes int) {
	keptValue = new([3]byte)
	keptValue = new([20]byte)
	keptValue = new([4]*int)
	keptValue = new([200]byte)
	keptValue = new([30]*int)
	keptValue = new([100]*int)
	kept, keptPointers = make([]byte, n), make([]*int, n)
	return 8, 3 + 20 + 32 + 200 + 240 + 800 + n + 8*n
}

var keptPointers []*int

func sizes() {
	debug.SetGCPercent(-1)
	objects, bytes := everyKind(100_000)
	for n := 1; n <= 600; n++ {
		o, b := everyKind(n)
		objects, bytes = objects+o, bytes+b
	}
	fmt.Println("objects", objects)
	fmt.Println("bytes", bytes)
}
