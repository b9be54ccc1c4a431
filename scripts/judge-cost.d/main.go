// Judge-cost.d is the program behind scripts/judge-cost, which builds what it needs in the working folder.
// For each program it makes a sweep of GOGC or of the heap's size, and then one more run,
// and compares the two figures for the cost of GC.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"leadfoot/analysis"
)

type program struct {
	name    string
	command []string
	// load is a shell command for a server, and empty for a batch job.
	load string
	// settings is the argument of --sweep.
	settings string
}

func programs() ([]program, error) {
	sources, err := os.ReadFile("sources")
	const query = `[inputs | {p: .ImportPath, d: [(.Deps // [])[] | split("/") | {top: .[0], n: length}]}]` +
		` | map(.d | group_by(.top) | map({(.[0].top): length}) | add) | length`
	// The compiler's own tuning of GOGC is off when GOGC is set, as it is here for every run.
	compile := []string{"./compile", "-std", "-p", "go/parser", "-importcfg", "imports", "-o", "parser.a"}
	cores := strconv.Itoa(min(4, runtime.NumCPU()))
	// Low settings add many cycles, so that the slope stands out from the noise of a shared machine.
	const gogc, heaps = "GOGC=25,50,200", "java-heap=32m,35m,96m"
	all := []program{
		{"serial", []string{"./programs", "batch", "1", "150000"}, "", gogc},
		{"parallel", []string{"./programs", "batch", cores, "240000"}, "", gogc},
		{"server", []string{"./programs", "serve", "url"}, "./programs load url 100 120", gogc},
		{"gofmt", []string{"./gofmt", "-l", filepath.Join(os.Getenv("GOROOT"), "src", "net")}, "", gogc},
		{"compile", append(compile, strings.Fields(string(sources))...), "", gogc},
		{"gojq", append([]string{"./gojq", "-n", query}, slices.Repeat([]string{"packages.json"}, 4)...), "", gogc},
	}
	// Without the optimising compiler a run takes a third of the CPU time, and varies less.
	for _, collector := range []string{"Serial", "G1"} {
		javac := strings.Fields("jdk/bin/javac -J-XX:+Use" + collector + "GC -J-Xms38m -J-Xmx38m -nowarn -proc:none " +
			"-J-XX:TieredStopAtLevel=1 --patch-module java.net.http=java.net.http -d classes @java-sources")
		all = append(all, program{"javac-" + collector, javac, "", heaps})
	}
	return all, err
}

func main() {
	log.SetFlags(0)
	rounds := flag.Int("rounds", 10, "rounds of each sweep")
	keep := flag.String("keep", ".", "the absolute path of a folder in which to keep the recordings")
	flag.Parse()
	if err := judge(*rounds, *keep, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

// closeEnough is how far the estimate may be from the sweep's figure, in all programs but one.
const closeEnough = 0.3

func judge(rounds int, folder string, names []string) error {
	all, err := programs()
	if err := errors.Join(err, os.MkdirAll(folder, 0o750), os.Setenv("GOGC", "100")); err != nil {
		return err
	}
	// The last column shows whether the machine was as fast for the one run as for the sweep.
	fmt.Println("| Program | Cycles | The run's energy | `gc_cost` of one run | Sweep | Difference | Overlap | " +
		"`gc_cost` of the sweep's baseline |\n|---|---|---|---|---|---|---|---|")
	var judged, apart, far int
	for _, p := range all {
		if len(names) > 0 && !slices.Contains(names, p.name) {
			continue
		}
		path := filepath.Join(folder, p.name)
		experiment, sweepErr := p.sweep(path, rounds)
		one, runErr := p.runOnce(path + ".lfr")
		if err := errors.Join(sweepErr, runErr); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		cost, sweep, overlap := one.GCCost, experiment.GCCost, "yes"
		if judged++; cost.HighJ < sweep.LowJ || cost.LowJ > sweep.HighJ {
			apart, overlap = apart+1, "no"
		}
		difference := cost.EnergyJ/sweep.EnergyJ - 1
		if !(math.Abs(difference) <= closeEnough) {
			far++
		}
		fmt.Printf("| %s | %d | %.2f J | %s | %s | %+.0f%% | %s | %s |\n", p.name, len(one.Cycles), *one.EnergyJ,
			millijoules(cost), millijoules(sweep), 100*difference, overlap, millijoules(experiment.Arms[0].GCCost))
	}
	if judged == 0 {
		return fmt.Errorf("there is no program called %q; scripts/judge-cost lists them", names)
	}
	if apart > 0 || far > 1 {
		return fmt.Errorf("of %d estimates, %d miss the sweep's interval and %d are over %.0f%% from its figure",
			judged, apart, far, 100*closeEnough)
	}
	return nil
}

func millijoules(c *analysis.GCCost) string {
	return fmt.Sprintf("%.0f mJ (%.0f to %.0f)", 1e3*c.EnergyJ, 1e3*c.LowJ, 1e3*c.HighJ)
}

func leadfoot(command string, args ...string) *exec.Cmd {
	return exec.Command("./leadfoot", slices.Concat([]string{command, "--board", "sim:pi4"}, args)...)
}

// figures are the fields that the reports of a run and of an experiment share, or that only one of them has.
type figures struct {
	GCCost  *analysis.GCCost `json:"gc_cost"`
	EnergyJ *float64         `json:"energy_j"`
	Cycles  []struct{}       `json:"cycles"`
	Arms    []figures        `json:"arms"`
}

func report(path string) (f figures, err error) {
	text, err := exec.Command("./leadfoot", "report", "--format", "json", path).Output()
	if err == nil {
		err = json.Unmarshal(text, &f)
	}
	if err == nil && f.GCCost == nil {
		err = errors.New("it has no gc_cost")
	}
	if err != nil {
		return f, fmt.Errorf("reading the report of %s: %w", path, err)
	}
	return f, nil
}

func (p program) sweep(folder string, rounds int) (figures, error) {
	args := []string{"-o", folder, "--rounds", strconv.Itoa(rounds), "--sweep", p.settings}
	if p.load != "" {
		args = append(args, "--ready", "log:listening", "--load", p.load)
	}
	if output, err := leadfoot("ab", slices.Concat(args, []string{"--"}, p.command)...).CombinedOutput(); err != nil {
		return figures{}, fmt.Errorf("the sweep failed: %w\n%s", err, output)
	}
	return report(folder)
}

func (p program) runOnce(file string) (figures, error) {
	run := leadfoot("run", slices.Concat([]string{"--quiet", "--force", "-o", file, "--"}, p.command)...)
	run.Stderr = os.Stderr
	var err error
	if p.load == "" {
		err = run.Run()
	} else {
		err = p.serveLoad(run)
	}
	if err != nil {
		return figures{}, fmt.Errorf("the single run failed: %w", err)
	}
	return report(file)
}

// serveLoad runs a server until its load is done.
func (p program) serveLoad(run *exec.Cmd) error {
	output, err := run.StdoutPipe()
	if err != nil {
		return err
	}
	if err := run.Start(); err != nil {
		return err
	}
	if _, err = bufio.NewReader(output).ReadString('\n'); err == nil {
		err = exec.Command("sh", "-c", p.load).Run()
	}
	err = errors.Join(err, run.Process.Signal(syscall.SIGTERM))
	_ = run.Wait() // The server ends by the signal, which is no failure.
	return err
}
