// Small allocates as many blocks of 64 KiB as its argument says, which takes a few cycles.
package main

import (
	"os"
	"strconv"
	"time"
)

var block []byte

func main() {
	blocks, _ := strconv.Atoi(os.Args[1])
	for i := range blocks {
		if block = make([]byte, 64<<10); i%20 == 0 {
			time.Sleep(time.Millisecond)
		}
	}
}
