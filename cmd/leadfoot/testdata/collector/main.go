// Collector forces 20 long collections. It writes the start and the end of each to the file that it is given, as
// nanoseconds of its monotonic clock, so that a test's meter can draw more power between them.
package main

import (
	"encoding/binary"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"
	"unsafe"
)

type node struct{ next *node }

func main() {
	edges, err := os.OpenFile(os.Args[1], os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		log.Fatal(err)
	}
	mark := func() {
		const monotonic = 1
		var now syscall.Timespec
		_, _, _ = syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, monotonic, uintptr(unsafe.Pointer(&now)), 0)
		if err := binary.Write(edges, binary.LittleEndian, now.Nano()); err != nil {
			log.Fatal(err)
		}
	}
	debug.SetGCPercent(-1)
	var list *node
	for range 20 {
		for range 100_000 {
			list = &node{list}
		}
		time.Sleep(30 * time.Millisecond)
		mark()
		runtime.GC()
		mark()
	}
	runtime.KeepAlive(list)
}
