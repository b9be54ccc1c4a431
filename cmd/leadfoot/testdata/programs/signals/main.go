// Signals prints "ready", waits for a signal and a second more, and prints how
// many it got. It collects once before that and once after.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

func main() {
	caught := make(chan os.Signal, 16)
	signal.Notify(caught, syscall.SIGINT, syscall.SIGHUP, syscall.SIGTERM)
	runtime.GC()
	fmt.Println("ready")
	<-caught
	time.Sleep(time.Second)
	runtime.GC()
	runtime.ReadMemStats(new(runtime.MemStats)) // waits for the gctrace line
	fmt.Fprintln(os.Stderr, "cleaned up")
	fmt.Println("signals", 1+len(caught))
}
