package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

var sources = []string{"ebpf", "watch", "poll"}

func leadfootRun(flags ...string) []string {
	run := []string{"./leadfoot", "run", "--quiet", "--force", "--idle", "0s", "-o", "run.lfr"}
	return slices.Concat(run, flags, []string{"--"})
}

// bpftrace prints the events that Leadfoot's probes give, for a command.
func bpftrace(command []string) []string {
	const script = `uprobe:./churn:"runtime.stopTheWorldWithSema" { printf("event %llu\n", nsecs); }
		uprobe:./churn:"runtime.startTheWorldWithSema" { printf("event %llu\n", nsecs); }
		uprobe:./churn:"runtime.gcMarkTermination" { printf("event %llu\n", nsecs); }`
	return []string{"bpftrace", "-B", "line", "-e", script, "-c", strings.Join(command, " ")}
}

// busyTarget returns churn with the live heap that gives about 100 cycles a
// second on this machine, and the trees that it builds in a second.
func busyTarget() (command []string, treesPerSecond float64) {
	const trees = 10_000
	best := math.Inf(1)
	for live := 2; live <= 12; live += 2 {
		candidate := []string{"./churn", "-live", strconv.Itoa(live)}
		f := measure(append(candidate, "-trees", strconv.Itoa(trees))...)
		if rate := f["numgc"] / f["wall_ns"] * 1e9; math.Abs(rate-100) < math.Abs(best-100) {
			command, treesPerSecond, best = candidate, trees/f["wall_ns"]*1e9, rate
		}
	}
	fmt.Printf("(the target does %.0f cycles a second)\n", best)
	return command, treesPerSecond
}

// overhead measures what observing costs the target, by its own clocks.
func overhead() {
	target, rate := busyTarget()
	job := append(target, "-trees", strconv.Itoa(int(rate*0.6)))
	commands := map[string][]string{"none": job, "no harness": job, "bpftrace": bpftrace(job)}
	for _, source := range sources {
		commands[source] = append(leadfootRun("--meter", "none", "--events", source), job...)
	}
	arms := map[string]func() figures{}
	for name, command := range commands {
		arms[name] = func() figures {
			f := measure(command...)
			return figures{
				"CPU time": f["cpu_ns"] / 1e9, "wall time": f["wall_ns"] / 1e9, "median pause": f["pause_ns"] / 1e3,
			}
		}
	}
	r := interleave(*rounds, arms)
	for _, figure := range []string{"CPU time", "wall time", "median pause"} {
		unit, goals := "s", map[string]float64{"ebpf": 1.03, "watch": 1.05, "poll": 1.05}
		if figure == "median pause" {
			unit, goals = "µs", map[string]float64{"ebpf": 1.1, "watch": 1.1, "poll": 1.1}
		}
		for _, arm := range slices.Concat([]string{"no harness"}, sources, []string{"bpftrace"}) {
			row("Target's "+figure+", "+arm, unit, r.column(arm, figure), r.column("none", figure), goals[arm])
		}
	}
}

const watchSpan = 3 * time.Second

// recorder measures our own processes while they record with a 1 kHz meter.
func recorder() {
	target, _ := busyTarget()
	target = append(target, "-stdin")
	arms := map[string]func() figures{"bpftrace": func() figures {
		b, _ := start("ready", bpftrace(target)...)
		go b.output.WriteTo(io.Discard) //nolint:errcheck // The events only have to go somewhere.
		f := watchFor(watchSpan, b.Process.Pid)
		check(errors.Join(b.input.Close(), b.Wait()))
		return f
	}}
	for _, source := range sources {
		arms[source] = func() figures { return whileRecording("serial", source, target) }
	}
	r := interleave(fewRounds(), arms)
	for _, source := range sources {
		goals := map[string]float64{"ebpf": 2, "watch": 2, "poll": 3}
		against("Our CPU with a 1 kHz meter, "+source, "%", r.column(source, "%"), goals[source])
	}
	for _, source := range sources {
		row("Our peak memory against bpftrace, "+source,
			"MB", r.column(source, "peak MB"), r.column("bpftrace", "peak MB"), 1.0/3)
	}
	row("The same, shared pages once, ebpf", "MB", r.column("ebpf", "MB"), r.column("bpftrace", "MB"), 0)
}

// meterSettings holds what a fake meter's spec needs besides dev.
var meterSettings = map[string]string{"ppk2": ",volts=5"}

// whileRecording watches Leadfoot record a target with a fake meter.
func whileRecording(meter, source string, target []string) figures {
	device, path := start("", "./fakemeter", meter)
	defer device.finish()
	spec := meter + ":dev=" + path + meterSettings[meter]
	b, _ := start("ready", append(leadfootRun("--meter", spec, "--events", source), target...)...)
	defer b.finish()
	return watchFor(watchSpan, b.Process.Pid)
}

// stream sets the recording of each fast meter beside cat, with a target at rest.
func stream() {
	streamOf("powersensor3", "20 kHz", "S")
	streamOf("ppk2", "100 kHz", `\014\001\006`)
}

// streamOf takes the commands that start the stream, as a format of printf.
func streamOf(meter, rate, commands string) {
	r := interleave(fewRounds(), map[string]func() figures{
		"leadfoot": func() figures {
			f := whileRecording(meter, "ebpf", []string{"./churn", "-stdin", "-workers", "0"})
			f["lost"] = account("run.lfr").lostSamples
			return f
		},
		"cat": func() figures {
			device, path := start("", "./fakemeter", meter)
			defer device.finish()
			cat := exec.Command("sh", "-c", `exec <>"$0" >stream.bin && printf "$1" >&0 && exec cat`, path, commands)
			check(cat.Start())
			f := watchFor(watchSpan, cat.Process.Pid)
			check(cat.Process.Kill())
			_ = cat.Wait() // It ends by our signal.
			return f
		},
	})
	row("CPU for a "+rate+" stream against cat", "%", r.column("leadfoot", "%"), r.column("cat", "%"), 2)
	fmt.Printf("(at most %.0f samples were lost in a round)\n", slices.Max(r.column("leadfoot", "lost")))
}
