// This is the program behind scripts/soak-monitor.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"leadfoot/internal/linux/proc"
	"leadfoot/internal/test/testmonitor"
)

const (
	restarts     = 10
	idleW, coreW = 2.0, 3.0
	energy, cost = "energy_joules_total", "gc_cost_joules_total"
	cycles       = "gc_cycles_total"
)

// A board draws idleW, and coreW more for each core that the service uses.
type board struct {
	mu      sync.Mutex
	service proc.Process
	used    time.Duration
	joules  float64
}

func (b *board) watts() float64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	watts := idleW + 0.01*rand.NormFloat64()
	if used, ok := b.service.CPUTime(); ok && b.service != 0 {
		watts += coreW * float64(used-b.used) / float64(testmonitor.MeterPeriod)
		b.used = used
	}
	b.joules += watts * testmonitor.MeterPeriod.Seconds()
	return watts
}

func (b *board) runs(pid int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.service, b.used = proc.Process(pid), 0
}

func (b *board) drawn() float64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.joules
}

type soak struct {
	board
	work, url string
	monitor   proc.Process
	unplug    func() error
	last      map[string]float64
	cycles    int64
	// memory has the resident megabytes at the end of each life of the service.
	memory []float64
	failed bool
}

func must(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func (s *soak) check(ok bool, finding string) {
	fmt.Println(map[bool]string{true: "ok    ", false: "FAILED"}[ok], finding)
	s.failed = s.failed || !ok
}

func (s *soak) scrape() map[string]float64 {
	_, now, err := testmonitor.Scrape(s.url)
	must(err)
	for _, name := range []string{energy, cost, cycles} {
		if now[name] < s.last[name] {
			s.check(false, fmt.Sprintf("%s fell from %g to %g", name, s.last[name], now[name]))
		}
	}
	s.last = now
	return now
}

func (s *soak) plug() {
	var err error
	s.unplug, err = testmonitor.Plug(filepath.Join(s.work, "meter"), s.watts)
	must(err)
}

// live runs the service for a while, with a scrape every 5 s. It may unplug the meter for the first 15 s.
func (s *soak) live(length time.Duration, unplugs bool) {
	service, err := testmonitor.StartService(filepath.Join(s.work, name), "-every", "100ms")
	must(err)
	s.runs(service.Process.Pid)
	if unplugs {
		must(s.unplug())
		must(service.Collect(100))
		before := s.scrape()
		must(service.Collect(50))
		after := s.scrape()
		s.check(after["meter_up"] == 0 && after[energy] == before[energy] && after[cost] == before[cost] &&
			after[cycles] > before[cycles], "without the meter, joules stand still and cycles go on")
		s.plug()
		length -= 15 * time.Second
	}
	for end := time.Now().Add(length - 2500*time.Millisecond); time.Now().Before(end); s.scrape() {
		must(service.Collect(50))
	}
	s.memory = append(s.memory, float64(s.monitor.ResidentMemory())/1e6)
	files, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.monitor))
	used, _ := s.monitor.CPUTime()
	log.Printf("%.1f MB, %d descriptors, %v of CPU time", s.memory[len(s.memory)-1], len(files), used)
	s.cycles += service.Cycles
	must(service.Stop())
}

func main() {
	s := &soak{}
	flag.StringVar(&s.work, "work", "", "folder that has the programs leadfoot and service")
	length := flag.Duration("for", 20*time.Minute, "length of the soak")
	flag.Parse()
	leadfoot, kept := filepath.Join(s.work, "leadfoot"), filepath.Join(s.work, "kept")
	s.plug()
	// Other programs on the machine may be called "service".
	must(os.Link(filepath.Join(s.work, "service"), filepath.Join(s.work, name)))
	cmd := exec.Command(leadfoot, "monitor", "--match", name, "--listen", "127.0.0.1:0", "--keep", kept,
		"--meter", testmonitor.MeterSpec(filepath.Join(s.work, "meter")))
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	url, wait, err := testmonitor.StartMonitor(cmd, func(line string) { log.Print(line) })
	must(err)
	s.url, s.monitor = url, proc.Process(cmd.Process.Pid)

	began := time.Now()
	var counted, drawn float64
	for life := range restarts + 1 {
		// Joules are compared from the fifth life to the ninth, while the meter stays plugged in.
		if life == 4 || life == 9 {
			counted, drawn = s.scrape()[energy]-counted, s.drawn()-drawn
		}
		s.live((*length-time.Since(began))/time.Duration(restarts+1-life), life == 2 || life == 9)
	}
	time.Sleep(4 * time.Second)
	final := s.scrape()
	used, _ := s.monitor.CPUTime()
	share, peak := 100*used.Seconds()/time.Since(began).Seconds(), float64(s.monitor.PeakMemory())/1e6
	must(errors.Join(cmd.Process.Signal(syscall.SIGTERM), wait()))

	s.check(share <= 0.5, fmt.Sprintf("%.2f%% of a core", share))
	early, late := slices.Max(s.memory[1:5]), slices.Max(s.memory[7:])
	s.check(peak < 40 && late < early+2, fmt.Sprintf("%.1f MB early, %.1f MB late, %.1f MB at most", early, late, peak))
	s.check(final[cycles] == float64(s.cycles), fmt.Sprintf("%g cycles, of the runtime's %d", final[cycles], s.cycles))
	s.check(math.Abs(counted/drawn-1) <= 0.01, fmt.Sprintf("%.2f J, of the meter's %.2f J", counted, drawn))
	reported := reportedCost(leadfoot, kept)
	s.check(math.Abs(final[cost]/reported-1) <= 0.02,
		fmt.Sprintf("GC cost %.3f J, and %.3f J in the report", final[cost], reported))
	if s.failed {
		os.Exit(1)
	}
}

var name = fmt.Sprint("soaked", os.Getpid())

func reportedCost(leadfoot, kept string) float64 {
	cmd := exec.Command(leadfoot, "report", kept, "--format", "json")
	cmd.Stderr = os.Stderr
	text, err := cmd.Output()
	must(err)
	var report struct {
		Cost struct {
			EnergyJ float64 `json:"energy_j"`
		} `json:"gc_cost"`
	}
	must(json.Unmarshal(text, &report))
	return report.Cost.EnergyJ
}
