// Family collects five times, and runs the Go program in its arguments before,
// between and after. It prints "ready", waits for the end of standard input, and
// prints "numgc N". With -exec it then becomes that program.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"
)

func main() {
	become := flag.Bool("exec", false, "")
	flag.Parse()
	debug.SetGCPercent(-1)
	var stats runtime.MemStats
	for i := 0; i < 5; i++ {
		if i%2 == 0 && !*become {
			child := exec.Command(flag.Arg(0), flag.Args()[1:]...)
			child.Stderr = os.Stderr
			if err := child.Run(); err != nil {
				panic(err)
			}
		}
		runtime.GC()
		runtime.ReadMemStats(&stats) // It waits for the gctrace line, which a child's must not cut into.
		time.Sleep(20 * time.Millisecond)
	}
	fmt.Println("ready")
	if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
		panic(err)
	}
	fmt.Println("numgc", stats.NumGC)
	if *become {
		panic(syscall.Exec(flag.Arg(0), flag.Args(), os.Environ()))
	}
}
