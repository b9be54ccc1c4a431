package metrics

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"leadfoot/internal/test/testtarget"
	"leadfoot/sampler"
)

// BenchmarkCountedCall gives the CPU time of a call in three copies of one
// program, which take turns: unprobed, counted by MDL, and counted by bpftrace.
func BenchmarkCountedCall(b *testing.B) {
	needProbes(b)
	if _, err := exec.LookPath("bpftrace"); err != nil {
		b.Skip("the baseline needs bpftrace: apt-get install bpftrace")
	}
	var copies [3]service
	for i := range copies {
		copies[i] = serve(b, subject(b, testtarget.Options{}), "hot")
		defer copies[i].finish(b)
	}
	set := load(b, Request{Names: []string{"calls"}, Foci: []string{"function=main.counted"}})
	o, ours := start(b, set, sampler.Target{PID: copies[1].Process.Pid})
	theirs := countWithBpftrace(b, copies[2])

	const batch = 2000
	var ns [3]float64
	for b.Loop() {
		for i, s := range copies {
			var took float64
			fmt.Fprintln(s.input, batch)
			if _, err := fmt.Fscan(s.output, &took); err != nil {
				b.Fatal(err)
			}
			ns[i] += took
		}
	}
	// A call that grows its stack, or is preempted, passes bpftrace's probe twice.
	calls := int64(b.N) * batch
	if stop(b, o); ours.values["calls"] != calls || theirs() < calls {
		b.Fatalf("of %d calls MDL counted %d, or bpftrace counted too few", calls, ours.values["calls"])
	}
	for i, unit := range []string{"plain-ns/call", "mdl-ns/call", "bpftrace-ns/call"} {
		b.ReportMetric(ns[i]/float64(calls), unit)
	}
	b.ReportMetric(ns[1]/ns[2], "mdl/bpftrace")
	b.ReportMetric(0, "ns/op")
}

// countWithBpftrace returns a function that ends the counting and gives the count.
func countWithBpftrace(b *testing.B, s service) func() int64 {
	b.Helper()
	script := fmt.Sprintf(`uprobe:%s:"main.counted" { @calls = count(); } interval:ms:500 { printf("attached\n"); }`,
		s.Path)
	cmd := exec.CommandContext(b.Context(), "bpftrace", "-B", "line", "-p", strconv.Itoa(s.Process.Pid), "-e", script)
	output, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		b.Fatal("bpftrace did not start")
	}
	lines := bufio.NewScanner(output)
	until := func(prefix string) string {
		for lines.Scan() {
			if rest, ok := strings.CutPrefix(lines.Text(), prefix); ok {
				return rest
			}
		}
		b.Fatalf("bpftrace ended with %v before it printed %q", cmd.Wait(), prefix)
		return ""
	}
	until("attached")
	return func() int64 {
		if err := cmd.Process.Signal(os.Interrupt); err != nil {
			b.Fatal(err)
		}
		n, err := strconv.ParseInt(until("@calls: "), 10, 64)
		if _ = cmd.Wait(); err != nil {
			b.Fatal(err)
		}
		return n
	}
}
