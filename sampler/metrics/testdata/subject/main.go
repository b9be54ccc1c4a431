// Subject is the program that the tests of metrics probe. Its argument names a
// scene. It prints its own counts and times, in nanoseconds, as "NAME N" lines.
package main

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

var scenes = map[string]func(){
	"calls": calls, "timers": timers, "cpu": cpu, "focus": focus, "values": values, "busy": busy, "rows": rows,
	"hot": hot, "energy": energy, "sizes": sizes,
	// These two suit an emulator, where a probe takes milliseconds at times.
	"slow-timers": func() { goroutines, nap = 3, 500*time.Millisecond; timers() },
	"handling":    func() { handling(); fmt.Println("handled", 10) },
}

func main() { scenes[os.Args[1]]() }

func together(n int, f func(int)) {
	var all sync.WaitGroup
	for i := 0; i < n; i++ {
		all.Add(1)
		go func(i int) {
			defer all.Done()
			f(i)
		}(i)
	}
	all.Wait()
}

var parsed atomic.Int64

// parse has a large frame, so that recursion grows the stack.
//
//go:noinline
func parse(depth int) int {
	parsed.Add(1)
	var frame [512]byte
	frame[depth%len(frame)] = byte(depth)
	if depth == 0 {
		runtime.Gosched()
		return 0
	}
	return parse(depth-1) + int(frame[depth*7%len(frame)])
}

func calls() {
	together(200, func(i int) {
		for round := 0; round < 2; round++ {
			parse(i % 50)
		}
	})
	fmt.Println("calls", parsed.Load())
}

// waited is the time within outermost calls of wait, and survived the time
// around the calls of survive that make them.
var waited, survived atomic.Int64

var goroutines, nap = 20, 20 * time.Millisecond

const (
	plain = iota
	panicking
	exiting
)

//go:noinline
func wait(depth int, outermost bool, how int) {
	if outermost {
		defer func(start time.Time) { waited.Add(int64(time.Since(start))) }(time.Now())
	}
	var frame [2048]byte
	if depth > 0 {
		wait(depth-1, false, how)
		runtime.KeepAlive(frame)
		return
	}
	time.Sleep(nap)
	switch how {
	case panicking:
		panic("as planned")
	case exiting:
		runtime.Goexit()
	}
}

//go:noinline
func survive(how int) {
	defer func() { _ = recover() }()
	wait(3, true, how)
}

func timeSurvival(how int) {
	defer func(start time.Time) { survived.Add(int64(time.Since(start))) }(time.Now())
	survive(how)
}

// deeper calls f below a frame of its own.
//
//go:noinline
func deeper(f func()) {
	var frame [4096]byte
	f()
	runtime.KeepAlive(frame)
}

func timers() {
	together(goroutines, func(i int) {
		for _, how := range []int{plain, panicking, plain, i % 3} {
			deeper(func() { timeSurvival(how) })
			timeSurvival(panicking)
			time.Sleep(30 * time.Millisecond)
		}
	})
	fmt.Println("waited", waited.Load())
	fmt.Println("survived", survived.Load())
}

func cpuTime(clock uintptr) int64 {
	var ts syscall.Timespec
	_, _, _ = syscall.Syscall(syscall.SYS_CLOCK_GETTIME, clock, uintptr(unsafe.Pointer(&ts)), 0)
	return ts.Nano()
}

//go:noinline
func hash(rounds int) (sum [32]byte) {
	for i := 0; i < rounds; i++ {
		sum = sha256.Sum256(sum[:])
	}
	return sum
}

// crunch computes and sleeps in turn.
//
//go:noinline
func crunch() {
	for i := 0; i < 5; i++ {
		hash(150_000)
		time.Sleep(20 * time.Millisecond)
	}
}

// cpu spends nearly all of the CPU time that it reports within crunch.
func cpu() {
	const processClock = 2
	hash(1_000_000)
	before := cpuTime(processClock)
	together(8, func(int) { crunch() })
	fmt.Println("cpu", cpuTime(processClock)-before)
	hash(1_000_000)
}

//go:noinline
func heavy() { hash(900_000) }

//go:noinline
func light() { hash(300_000) }

// energy leaves the board idle now and then, so that power can be fitted.
func energy() {
	for i := 0; i < 10; i++ {
		heavy()
		time.Sleep(30 * time.Millisecond)
		light()
	}
}

var kept []byte

//go:noinline
func allocate(n int) { kept = make([]byte, n) }

//go:noinline
func handle(fail bool) {
	allocate(1000)
	if fail {
		panic("as planned")
	}
}

//go:noinline
func attempt(fail bool) {
	defer func() { _ = recover() }()
	handle(fail)
}

// handling allocates 10 kB in handle and 700 kB outside it, with no collection.
func handling() {
	debug.SetGCPercent(-1)
	for i := 0; i < 10; i++ {
		attempt(i%2 == 0)
		deeper(func() { allocate(70_000) })
	}
}

// focus goes on from handling to call tick until 20 cycles have passed. On a busy
// machine a few cycles can pass while the caller has no CPU.
func focus() {
	handling()
	type node struct{ next *node }
	var heap *node
	for i := 0; i < 500_000; i += 500 {
		block := make([]node, 500)
		for j := range block {
			block[j].next, heap = heap, &block[j]
		}
	}
	var done atomic.Bool
	go func() {
		for i := 0; i < 20; i++ {
			runtime.GC()
		}
		done.Store(true)
	}()
	ticks := 0
	for ; !done.Load(); ticks++ {
		tick()
	}
	runtime.KeepAlive(heap)
	fmt.Println("ticks", ticks)
}

//go:noinline
func tick() { hash(100) }

var limit int64 = 4242

//go:noinline
func divide(text string, by int32, at *int64) (quotient, remainder int) {
	return len(text) / int(by), len(text)%int(by) + int(*at)*0
}

//go:noinline
func sometimes(i int) {
	if i%4 == 0 {
		lock()
	}
	unlock()
}

//go:noinline
func lock() { time.Sleep(10 * time.Millisecond) }

//go:noinline
func unlock() { limit += 0 }

//go:noinline
func first[T int | string](items []T) T { return items[0] }

// countDown has no frame, and its loop begins at its first instruction.
//
//go:noinline
func countDown(n *atomic.Int64) {
	for {
		if n.Add(-1) == 0 {
			return
		}
	}
}

func inlined(n int) int { return n + 1 }

func values() {
	cell := int64(77)
	divide("seventeen letters", -5, &cell)
	for i := 0; i < 12; i++ {
		sometimes(i)
		parsed.Store(5)
		countDown(&parsed)
	}
	fmt.Println("first", first([]int{inlined(len(os.Args))}), first([]string{"a"}))
}

//go:noinline
func row(a, b, c int64) { limit = a + b + c }

// rows calls row with the numbers on each line of standard input.
func rows() {
	for in := bufio.NewReader(os.Stdin); ; {
		var a, b, c int64
		if _, err := fmt.Fscan(in, &a, &b, &c); err != nil {
			return
		}
		row(a, b, c)
	}
}

// busy repeats one computation until standard input ends, and fails if its
// result ever changes.
func busy() {
	want := parse(40)
	var stop atomic.Bool
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop.Store(true)
	}()
	fmt.Println("ready")
	together(4, func(int) {
		for !stop.Load() {
			if allocate(10_000); parse(40) != want {
				panic("the result changed")
			}
		}
	})
	fmt.Println("result", want)
}

//go:noinline
func counted(i int) int {
	if i < 0 {
		return counted(-i) + 1
	}
	return i
}

// hot prints the CPU time of as many calls as each line of input asks for.
func hot() {
	const threadClock = 3
	runtime.LockOSThread()
	fmt.Println("ready")
	for n := 0; ; {
		if _, err := fmt.Scan(&n); err != nil {
			return
		}
		start := cpuTime(threadClock)
		for i := 0; i < n; i++ {
			counted(i)
		}
		fmt.Println(cpuTime(threadClock) - start)
	}
}
