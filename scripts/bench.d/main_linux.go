// This is the program behind scripts/bench and scripts/soak. It runs in a
// scratch folder that holds leadfoot, churn, shares and fakemeter, and stops at the
// first failure.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
)

var rounds = flag.Int("rounds", 30, "rounds of the overhead rows; the others take a sixth as many, and at least 3")

func fewRounds() int { return max(3, *rounds/6) }

func main() {
	log.SetFlags(0)
	soakFor := flag.Duration("soak", 0, "soak for this long in place of the benchmarks")
	flag.Parse()
	if *soakFor > 0 {
		soak(*soakFor)
		return
	}
	groups := map[string]func(){
		"overhead": overhead, "allocators": allocators, "jvm": jvm, "build": build,
		"recorder": recorder, "stream": stream, "files": files, "long": long,
	}
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"overhead", "allocators", "jvm", "build", "recorder", "stream", "files", "long"}
	}
	for _, name := range names {
		if groups[name] == nil {
			log.Fatalf("there are no rows %q; choose from overhead, allocators, jvm, build, recorder, stream, "+
				"files and long", name)
		}
	}
	for _, tool := range []string{"bpftrace", "mawk"} {
		if _, err := exec.LookPath(tool); err != nil || os.Geteuid() != 0 {
			log.Fatal("the benchmarks need root and their baselines: apt-get install bpftrace mawk")
		}
	}
	fmt.Printf("%s/%s, %d CPUs, %s. Intervals are 95%%.\n\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	fmt.Printf(rowFormat, "", "ours", "baseline", "ratio", "goal", "")
	for _, name := range names {
		groups[name]()
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
