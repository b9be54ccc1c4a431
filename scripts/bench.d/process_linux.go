package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"leadfoot/internal/linux/proc"
)

// measure runs a command, and returns its wall time, its peak memory and every
// "NAME NUMBER" line that it printed.
func measure(command ...string) figures {
	cmd := exec.Command(command[0], command[1:]...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	began := time.Now()
	out, err := cmd.Output()
	if err != nil {
		log.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	f := parseFigures(string(out))
	f["s"], f["MB"] = time.Since(began).Seconds(), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024
	return f
}

func parseFigures(text string) figures {
	f := figures{}
	for line := range strings.Lines(text) {
		var name string
		var value float64
		if _, err := fmt.Sscan(line, &name, &value); err == nil {
			f[name] = value
		}
	}
	return f
}

// A background command runs until its input is closed.
type background struct {
	*exec.Cmd
	input  io.WriteCloser
	output *bufio.Reader
	stderr strings.Builder
}

// start returns the command's first line, or with a prefix the first that has it.
func start(prefix string, command ...string) (*background, string) {
	b := &background{Cmd: exec.Command(command[0], command[1:]...)}
	var err error
	b.input, err = b.StdinPipe()
	check(err)
	output, err := b.StdoutPipe()
	check(err)
	b.Stderr, b.output = &b.stderr, bufio.NewReader(output)
	check(b.Start())
	for {
		line, err := b.output.ReadString('\n')
		if err != nil {
			log.Fatalf("%s ended before it was ready: %v\n%s", b.Cmd, b.Wait(), &b.stderr)
		}
		if strings.HasPrefix(line, prefix) {
			return b, strings.TrimSpace(line)
		}
	}
}

func (b *background) finish() figures {
	check(b.input.Close())
	rest, err := io.ReadAll(b.output)
	check(err)
	if err := b.Wait(); err != nil {
		log.Fatalf("%s: %v\n%s", b.Cmd, err, &b.stderr)
	}
	return parseFigures(string(rest))
}

// family returns a process and those of its children that are not the target.
func family(pid int) []int {
	pids := []int{pid}
	children, _ := proc.Process(pid).Children()
	for _, child := range children {
		if filepath.Base(child.Program()) != "churn" {
			pids = append(pids, int(child))
		}
	}
	return pids
}

// usage sums what processes have used so far. Pages that they share count once
// in "MB", and once for each process in "peak MB".
func usage(pids []int) figures {
	f := figures{}
	for _, pid := range pids {
		used, _ := proc.Process(pid).CPUTime() // If it is gone, the reads below fail.
		f["cpu"] += used.Seconds()
		for _, name := range []string{"status", "smaps_rollup"} {
			text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
			check(err)
			kB := parseFigures(string(text))
			f["MB"], f["peak MB"] = f["MB"]+kB["Pss:"]/1024, f["peak MB"]+kB["VmHWM:"]/1024
		}
		descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
		check(err)
		f["descriptors"] += float64(len(descriptors))
	}
	return f
}

// watchFor adds the share of a core that a process and its helpers use over a
// span, after they have settled.
func watchFor(span time.Duration, pid int) figures {
	time.Sleep(time.Second / 2)
	pids := family(pid)
	before, began := usage(pids), time.Now()
	time.Sleep(span)
	f := usage(pids)
	f["%"] = 100 * (f["cpu"] - before["cpu"]) / time.Since(began).Seconds()
	return f
}
