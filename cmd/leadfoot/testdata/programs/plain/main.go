// Plain does one thing that ordinary programs do, named by its first argument.
package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"time"
	"unsafe"
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func collect(times int) {
	for i := 0; i < times; i++ {
		runtime.GC()
	}
	runtime.ReadMemStats(new(runtime.MemStats)) // It waits for a gctrace line.
}

func main() {
	switch os.Args[1] {
	case "describe":
		describe()
		os.Exit(7)
	case "collect":
		collect(600) // Their gctrace lines would fill a pipe.
	case "read-child":
		readChild()
	case "log-to":
		log, err := os.Create(os.Args[2])
		must(err)
		must(syscall.Dup3(int(log.Fd()), 2, 0))
		collect(3)
	case "data-in":
		must(syscall.Close(2))
		fd, err := syscall.Creat(os.Args[2], 0o600)
		must(err)
		collect(3)
		fmt.Println("descriptor", fd)
	case "write":
		if _, err := fmt.Fprintln(os.Stderr, "a line"); err != nil {
			os.Exit(9)
		}
	case "grow":
		debug.SetGCPercent(-1)
		must(os.WriteFile(os.DevNull, []byte(strings.Repeat("x", 5<<20)), 0))
		status, err := os.ReadFile("/proc/self/status")
		must(err)
		_, peak, _ := strings.Cut(string(status), "VmHWM:")
		fmt.Println("peak_kb", strings.Fields(peak)[0])
	case "set-gc":
		debug.SetGCPercent(50)
		debug.SetMemoryLimit(1 << 30)
		runtime.GOMAXPROCS(3)
	case "hold":
		held := strings.Repeat("x", 200<<20)
		fmt.Println("ready")
		_, err := io.Copy(io.Discard, os.Stdin)
		must(err)
		runtime.KeepAlive(held)
	}
}

// describe writes what it was started with to a file, so as to open nothing first.
func describe() {
	var text strings.Builder
	fmt.Fprintln(&text, strings.Join(os.Environ(), "\n"))
	for fd := uintptr(0); fd < 100; fd++ {
		// The runtime's own descriptors are closed on exec.
		if own, _, errno := syscall.Syscall(syscall.SYS_FCNTL, fd, syscall.F_GETFD, 0); errno != 0 || own != 0 {
			continue
		}
		target, err := os.Readlink(fmt.Sprint("/proc/self/fd/", fd))
		must(err)
		flags, _, _ := syscall.Syscall(syscall.SYS_FCNTL, fd, syscall.F_GETFL, 0)
		var mode syscall.Termios
		_, _, errno := syscall.Syscall(syscall.SYS_IOCTL, fd, syscall.TCGETS, uintptr(unsafe.Pointer(&mode)))
		var foreground int32
		syscall.Syscall(syscall.SYS_IOCTL, fd, syscall.TIOCGPGRP, uintptr(unsafe.Pointer(&foreground)))
		fmt.Fprintf(&text, "%d is %s, flags %o, terminal %t, mode %v, foreground %t\n",
			fd, target, flags, errno == 0, mode, int(foreground) == syscall.Getpgrp())
	}
	for _, name := range []string{"limits", "timerslack_ns"} {
		file, err := os.ReadFile("/proc/self/" + name)
		must(err)
		text.Write(file)
	}
	must(os.WriteFile(os.Args[2], []byte(text.String()), 0o600))
}

// readChild reads a silent child's output to its end, and only then its errors.
func readChild() {
	child := exec.Command("/proc/self/exe", "collect")
	stdout, err := child.StdoutPipe()
	must(err)
	stderr, err := child.StderrPipe()
	must(err)
	must(child.Start())
	time.AfterFunc(time.Minute, func() { must(child.Process.Kill()) })
	for _, stream := range []io.Reader{stdout, stderr} {
		_, err := io.Copy(os.Stdout, stream)
		must(err)
	}
	must(child.Wait())
}
