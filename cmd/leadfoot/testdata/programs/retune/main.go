// Retune makes garbage for a while. With RETUNE=main it first sets its own GOGC,
// and with RETUNE=briefly it turns the collector off for a moment.
package main

import (
	"os"
	"runtime/debug"
	"time"
)

var garbage []byte

func main() {
	if os.Getenv("RETUNE") == "main" {
		debug.SetGCPercent(50)
	}
	for step := range 100 {
		if step == 10 && os.Getenv("RETUNE") == "briefly" {
			old := debug.SetGCPercent(-1)
			time.Sleep(10 * time.Millisecond)
			debug.SetGCPercent(old)
		}
		garbage = make([]byte, 1<<19)
		time.Sleep(time.Millisecond)
	}
}
