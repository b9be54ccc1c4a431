package selftest

import (
	"encoding/json"
	"os"
	"runtime"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/harness/internal/run/syncpattern"
	"leadfoot/internal/linux/mono"
	"leadfoot/recording"
)

// programArg as the first argument makes this executable the measured program. A role of
// package selfexec would not do, because a measured command is found by its argument zero.
const programArg = "--leadfoot-self-test"

// What the program is asked to do. It first times some work on each CPU that it is given.
const (
	playLoad = "load"
	holdCap  = "hold"
	onlyTime = "time"
)

const (
	collections = 5
	// steadyTime gives a meter of four samples a second a few whole samples.
	steadyTime = 1500 * time.Millisecond
	// holdTime is longer than the time between two readings of the board's health.
	holdTime = 1200 * time.Millisecond
	pause    = 200 * time.Millisecond
)

// A programLog is what the program knows of itself. Its times are on the recording's clock.
type programLog struct {
	// WorkTime is how long the same work took on each CPU that it could use.
	WorkTime map[int]time.Duration
	// Collections has the span of each call of runtime.GC, and NumGC the runtime's own count.
	Collections []recording.Pulse
	NumGC       int
	// Pulses and then Steady loaded every core.
	Pulses []recording.Pulse
	Steady recording.Pulse
}

func programCommand(task string, cpus []int) []string {
	command := []string{"/proc/self/exe", programArg, task}
	for _, cpu := range cpus {
		command = append(command, strconv.Itoa(cpu))
	}
	return command
}

func init() {
	if len(os.Args) < 3 || os.Args[1] != programArg {
		return
	}
	log := programLog{WorkTime: map[int]time.Duration{}}
	time.Sleep(pause) // A cap for the whole run lands in this time.
	for _, arg := range os.Args[3:] {
		if cpu, err := strconv.Atoi(arg); err == nil {
			log.timeWork(cpu)
		}
	}
	switch os.Args[2] {
	case playLoad:
		log.collect()
		time.Sleep(pause)
		syncpattern.Play(recording.SinkFunc(func(e recording.Event) {
			if p, ok := e.(recording.Pulse); ok {
				log.Pulses = append(log.Pulses, p)
			}
		}))
		log.Steady = syncpattern.Load(steadyTime)
		time.Sleep(pause)
	case holdCap:
		time.Sleep(holdTime)
	}
	if json.NewEncoder(os.Stdout).Encode(log) != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

// timeWork times some work on one CPU. Other programs can only slow it, so the quickest try
// counts. During init, the goroutine keeps its thread.
func (log *programLog) timeWork(cpu int) {
	var all, one unix.CPUSet
	one.Set(cpu)
	if unix.SchedGetaffinity(0, &all) != nil || unix.SchedSetaffinity(0, &one) != nil {
		return
	}
	defer func() { _ = unix.SchedSetaffinity(0, &all) }() // It has just had these.
	quickest := time.Hour
	for range 24 {
		start := mono.Now()
		runtime.KeepAlive(syncpattern.Work(0, 1_000_000))
		quickest = min(quickest, mono.Now().Sub(start))
	}
	log.WorkTime[cpu] = quickest
}

// collect forces collections of a list. Only one core can mark a list, so they last long enough for a cap.
func (log *programLog) collect() {
	type node struct{ next *node }
	var list *node
	for range 300_000 {
		list = &node{list}
	}
	for range collections {
		time.Sleep(pause / 4)
		start := mono.Now()
		runtime.GC()
		log.Collections = append(log.Collections, recording.Pulse{Start: start, End: mono.Now()})
	}
	runtime.KeepAlive(list)
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	log.NumGC = int(stats.NumGC)
}
