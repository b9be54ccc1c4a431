package metrics

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"time"

	"leadfoot/internal/caller"
	"leadfoot/internal/goruntime/gobin"
	"leadfoot/internal/text/plaintext"
	"leadfoot/sampler/metrics/internal/probe"
	"leadfoot/sampler/metrics/internal/probeplan"
)

// assumedRate is how often a second a point is taken to be reached before the
// program has run, as in Paradyn.
const assumedRate = 100

// typicalCost stands in where the cost cannot be measured. It is that of an
// amd64 server under KVM.
var typicalCost = probe.Cost{Emulated: 2 * time.Microsecond, Stepped: 7 * time.Microsecond}

// expand returns an instance for each metric and focus.
func (s *Set) expand(f *gobin.File) ([]*probeplan.Instance, error) {
	program, err := probeplan.NewProgram(f)
	if err != nil {
		return nil, err
	}
	var instances []*probeplan.Instance
	points := 0
	for _, m := range s.metrics {
		for _, focus := range s.foci {
			in, err := program.Expand(s.definitions, m, focus)
			if err != nil {
				return nil, err
			}
			instances, points = append(instances, in), points+len(in.Points)
		}
	}
	if points > probeplan.MaxPoints {
		return nil, fmt.Errorf("these metrics need %d probes together, and the limit is %d; "+
			"ask for fewer metrics or a narrower focus", points, probeplan.MaxPoints)
	}
	return instances, nil
}

// predict returns the share of one core that an instance is expected to cost.
func predict(in *probeplan.Instance, cost probe.Cost) float64 {
	var hits probe.Totals
	for _, p := range in.Points {
		if p.Emulated {
			hits.Emulated += assumedRate
		} else {
			hits.Stepped += assumedRate
		}
	}
	return cost.Of(hits).Seconds()
}

// DryRun lists the points that the set would probe in an executable, and their
// predicted cost. It needs no privileges, and the executable may be for another
// architecture.
func (s *Set) DryRun(w io.Writer, executable string) (err error) {
	var f *gobin.File
	open := func() (err error) { f, err = gobin.Open(executable); return err }
	// Under sudo any process may be probed, but a file is read as the caller.
	if running, _ := filepath.Match("/proc/*/exe", executable); running {
		err = open()
	} else {
		err = caller.Do(open)
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	instances, err := s.expand(f)
	if err != nil {
		return err
	}
	cost, origin := typicalCost, "typical of a PC"
	if f.Arch == runtime.GOARCH && Usable() == nil {
		if cost, err = probe.Measure(); err != nil {
			return err
		}
		origin = "measured here"
	}
	hit := map[bool]time.Duration{true: cost.Emulated, false: cost.Stepped}
	out := bufio.NewWriter(w)
	for _, in := range instances {
		fmt.Fprintf(out, "%s (%s): predicted to cost %.2g%% of a core\n",
			plaintext.Terminal(in.Metric.Display), plaintext.Terminal(in.Focus.String()), 100*predict(in, cost))
		for _, p := range in.Points {
			note := ""
			if p.Internal {
				note = " (upkeep)"
			}
			fmt.Fprintf(out, "  %#9x  %5.1f µs  %s%s\n",
				p.Addr, hit[p.Emulated].Seconds()*1e6, plaintext.Terminal(p.Where), note)
		}
		if len(in.Inlined) > 0 {
			fmt.Fprintln(out, "  Warning:", plaintext.Terminal(inlinedMessage(in)))
		}
		fmt.Fprintln(out)
	}
	fmt.Fprintf(out, "The cost of a hit is %s. Each point is assumed to be hit %d\ntimes a second; "+
		"a run reports what was observed.\n", origin, assumedRate)
	return out.Flush()
}

func inlinedMessage(in *probeplan.Instance) string {
	what := in.Inlined[0] + " was"
	if len(in.Inlined) > 1 {
		what = fmt.Sprintf("%s and %d more were", in.Inlined[0], len(in.Inlined)-1)
	}
	return fmt.Sprintf("%s also inlined, and %s does not see those calls; use //go:noinline or -gcflags=all=-l.",
		what, in.Metric.Display)
}
