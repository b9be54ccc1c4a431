// App stands for the manual's ./app. It takes no arguments, and collects a few times.
package main

import (
	"runtime"
	"time"
)

func main() {
	for range 5 {
		runtime.GC()
		time.Sleep(20 * time.Millisecond)
	}
}
