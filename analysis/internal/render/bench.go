package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode"

	"golang.org/x/perf/benchfmt"

	"leadfoot/analysis/internal/result"
	"leadfoot/internal/text/plaintext"
)

// WriteBench writes the runs that count in Go's benchmark format, for
// "benchstat -col /arm". An op is an operation if the work counted them, and
// otherwise a run.
func (e *Experiment) WriteBench(w io.Writer) error {
	if e.Bench != nil {
		return e.writeBenchmarkRuns(w)
	}
	config := e.benchConfig([2]string{"command", plaintext.Command(e.Command)})
	buffered := bufio.NewWriter(w)
	out := benchfmt.NewWriter(buffered)
	taken := map[string]bool{}
	for _, a := range e.Arms {
		name := benchName(a.Name)
		for taken[name] {
			name += "_"
		}
		taken[name] = true
		for _, t := range e.Trials {
			if t.Arm == a.Name && t.LeftOutReason == "" {
				_ = out.Write(e.withFigures(benchResult(&t, name, config), &t)) // Flush reports a failure.
			}
		}
	}
	for _, t := range e.Trials {
		if t.LeftOutReason != "" {
			line := fmt.Sprintf("# left out, round %d of %s: %s", t.Round, trialLabel(&t), t.LeftOutReason)
			fmt.Fprintln(buffered, plaintext.Terminal(line))
		}
	}
	return buffered.Flush()
}

// benchConfig returns the lines that say where the figures come from, and then the given keys and values.
func (e *Experiment) benchConfig(more ...[2]string) (config []benchfmt.Config) {
	origin := [][2]string{{"source", string(e.Source)}, {"board", textOr(e.Board, "")}, {"rail", textOr(e.Rail, "")}}
	for _, c := range append(origin, more...) {
		if c[1] != "" {
			config = append(config, benchfmt.Config{Key: c[0], Value: []byte(plaintext.Terminal(c[1])), File: true})
		}
	}
	return config
}

// benchName replaces what would end a name, start another part of it, or be
// taken for a GOMAXPROCS suffix.
func benchName(arm string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '/' || r == '-' {
			return '_'
		}
		return r
	}, plaintext.Terminal(arm))
}

func benchResult(t *result.Trial, name string, config []benchfmt.Config) *benchfmt.Result {
	ops := *cmp.Or(t.Operations, new(1.0))
	if name = "/arm=" + name; t.Program != "" {
		name = "/program=" + benchName(t.Program) + name
	}
	r := &benchfmt.Result{Config: config, Name: benchfmt.Name("Run" + name), Iters: int(min(max(ops, 1), 1<<31-1))}
	addBenchValue(r, t.TimeS, 1e9/ops, "ns/op")
	addBenchValue(r, t.EnergyJ, 1/ops, "J/op")
	addBenchValue(r, t.CycleCount, 1/ops, "GCs/op")
	addBenchValue(r, t.LongestPauseS, 1e9, "longest-pause-ns")
	addBenchValue(r, t.PeakMemoryBytes, 1, "peak-RSS-bytes")
	return r
}

func addBenchValue(r *benchfmt.Result, x *float64, scale float64, unit string) {
	if x != nil {
		r.Values = append(r.Values, benchfmt.Value{Value: *x * scale, Unit: unit})
	}
}
