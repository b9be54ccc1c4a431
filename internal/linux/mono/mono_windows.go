package mono

import (
	"math/bits"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"leadfoot/recording"
)

// Go's own clock moves in steps of up to 16 ms on Windows. The performance counter's steps are under a microsecond.
var (
	kernel         = windows.NewLazySystemDLL("kernel32.dll")
	counter        = kernel.NewProc("QueryPerformanceCounter")
	ticksPerSecond = query(kernel.NewProc("QueryPerformanceFrequency"))
)

func query(function *windows.LazyProc) (value uint64) {
	_, _, _ = function.Call(uintptr(unsafe.Pointer(&value))) // Neither function can fail.
	return value
}

// Now returns the time since the system started.
func Now() recording.Time {
	high, low := bits.Mul64(query(counter), uint64(time.Second))
	ns, _ := bits.Div64(high, low, ticksPerSecond)
	return recording.Time(ns)
}
