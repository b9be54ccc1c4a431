package analysis_test

import (
	"bytes"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"

	"leadfoot/analysis"
	"leadfoot/analysis/internal/synthetic"
	"leadfoot/recording"
)

// profiledRun samples the paper program each millisecond. Between cycles, every
// fourth sample of its application core is sweeping. It also returns how long
// that is.
func profiledRun(t *testing.T, how recording.Profiling) (run synthetic.Run, sweeping time.Duration) {
	t.Helper()
	run = synthetic.Usual()
	cycles, err := recording.All[recording.Cycle](run.Record(t))
	if err != nil {
		t.Fatal(err)
	}
	const work, sweep, mark, root = 1, 2, 3, 4
	var samples recording.StackSamples
	for at := synthetic.Start; len(cycles) > 0; at = at.Add(time.Millisecond) {
		s := recording.StackSample{At: at, Used: time.Millisecond, Stack: []uint32{work, root}}
		switch c := cycles[0]; {
		case at >= c.End:
			cycles = cycles[1:]
		case at < c.SweepTermination && len(samples)%4 == 0:
			s.Stack, sweeping = []uint32{sweep, work, root}, sweeping+s.Used
		case at >= c.Mark && at < c.MarkTermination:
			for cpu := range int32(2) {
				samples = append(samples,
					recording.StackSample{At: at, Used: s.Used, CPU: 1 + cpu, Stack: []uint32{mark, root}})
			}
		}
		samples = append(samples, s)
	}
	run.More = []recording.Event{how, samples,
		recording.Location{ID: work,
			Frames: []recording.Frame{{Function: "main.inlined", File: "main.go", Line: 3}, {Function: "main.main"}}},
		recording.Location{ID: sweep, Frames: []recording.Frame{{Function: "runtime.sweepone"}}},
		recording.Location{ID: mark, Frames: []recording.Frame{{Function: "runtime.gcBgMarkWorker"}}},
		recording.Location{ID: root, Frames: []recording.Frame{{Function: "runtime.goexit"}}},
	}
	return run, sweeping
}

func exportProfile(t *testing.T, run synthetic.Run) (*analysis.Report, *profile.Profile) {
	t.Helper()
	r, err := analysis.Analyze(run.Record(t))
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	if err := r.WritePprof(&file); err != nil {
		t.Fatal(err)
	}
	p, err := profile.Parse(&file)
	if err != nil {
		t.Fatal(err)
	}
	return r, p
}

func TestProfileIsChargedByRole(t *testing.T) {
	run, sweeping := profiledRun(t, recording.Profiling{Period: time.Millisecond, Callers: true})
	r, p := exportProfile(t, run)
	if r.CollectorFullJ == nil || p.DefaultSampleType != "energy" ||
		!slices.Contains(p.Comments, "Leadfoot source: simulated") {
		t.Fatalf("collector_full_j %v, warnings %v, profile:\n%v", r.CollectorFullJ, r.Warnings, p)
	}
	if got, want := *r.CollectorFullJ-*r.CollectorJ, synthetic.CoreW*sweeping.Seconds(); math.Abs(got/want-1) > 0.05 {
		t.Errorf("sweeping adds %v J, want %v", got, want)
	}
	watts := map[string]float64{}
	for _, s := range p.Sample {
		lines := s.Location[len(s.Location)-1].Line
		watts[s.Label["role"][0]+" "+s.Label["phase"][0]+" "+
			lines[len(lines)-1].Function.Name] = 1e3 * float64(s.Value[2]) / float64(s.Value[1])
	}
	// Every busy core's share adds up, though the fit may divide it otherwise.
	got := watts["application mark main.main"] + 2*watts["mark_worker mark runtime.gcBgMarkWorker"]
	if want := synthetic.CoreW + 2*synthetic.CollectorCoreW; math.Abs(got/want-1) > 0.05 ||
		math.Abs(watts["sweep between main.main"]/synthetic.CoreW-1) > 0.05 {
		t.Errorf("watts by role, phase and root: %v", watts)
	}
}

func TestProfileSaysWhatItLacks(t *testing.T) {
	run, _ := profiledRun(t, recording.Profiling{Period: time.Millisecond})
	r, _ := exportProfile(t, run)
	if r.CollectorFullJ != nil || !slices.ContainsFunc(r.Warnings, func(w recording.Warning) bool {
		return w.Code == "profile_no_callers"
	}) {
		t.Errorf("without callers: collector_full_j %v, warnings %v", r.CollectorFullJ, r.Warnings)
	}

	run.Edit = func(e recording.Event) recording.Event {
		if _, ok := e.(recording.Samples); ok {
			return nil
		}
		return e
	}
	if _, p := exportProfile(t, run); len(p.SampleType) != 2 || p.DefaultSampleType != "cpu" {
		t.Errorf("without readings the profile has %d sample types, and shows %s", len(p.SampleType),
			p.DefaultSampleType)
	}

	r, err := analysis.Analyze(synthetic.Usual().Record(t))
	if err != nil {
		t.Fatal(err)
	}
	if err := r.WritePprof(io.Discard); err == nil || !strings.Contains(err.Error(), "--profile") ||
		r.CollectorFullJ != nil {
		t.Errorf("without a profile: %v, collector_full_j %v", err, r.CollectorFullJ)
	}
}
