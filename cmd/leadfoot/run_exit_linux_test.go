package main

import (
	"errors"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
	"leadfoot/recording"
)

var shortRuns = flag.Int("runs", 3, "how many short runs to count the cycles of, with each source")

func TestShortRunsCountEveryCycle(t *testing.T) {
	t.Parallel()
	brief := testtarget.Brief(t, testtarget.Options{Stripped: true})
	forEachSource(t, exactSources, func(t *testing.T, source string) {
		t.Helper()
		for run := range *shortRuns {
			t.Run(strconv.Itoa(run), func(t *testing.T) {
				t.Parallel()
				command := [][]string{
					{brief, "1"},
					{brief, fmt.Sprint(2 + run%11), "/bin/true"},
					{"sh", "-c", `"$0" "$1"; true`, brief, fmt.Sprint(2 + run%7)},
				}[run%3]
				v := invoke(t, append([]string{"-q", "--meter=none", "--events", source, "--"}, command...)...)
				v.finish(0)
				r, want := v.report(), printed(t, v.stdout.String(), "numgc")
				if r.counted() != want || r.MissedCycles > 0 && source != "poll" {
					t.Fatalf("%d cycles and %d missed, but NumGC is %d; %v",
						len(r.Cycles), r.MissedCycles, want, r.Warnings)
				}
				if last := r.Cycles[len(r.Cycles)-1]; last.Number != want || !last.Forced {
					t.Errorf("the last of %d cycles is %+v", want, last)
				}
			})
		}
	})
}

// recorded returns the recording's events of one type, of which there must be some.
func recorded[E recording.Event, P interface {
	*E
	recording.Event
}](v *invocation) []E {
	v.t.Helper()
	f, err := recording.Open(filepath.Join(v.Dir, "run.lfr"))
	if err != nil {
		v.t.Fatal(err)
	}
	all, err := recording.All[E, P](f)
	if err = errors.Join(err, f.Close()); err != nil || len(all) == 0 {
		v.t.Fatalf("the recording has %T%[1]v; %v", all, err)
	}
	return all
}

func (v *invocation) peakMemory() int64 { return recorded[recording.Exit](v)[0].Usage.PeakMemoryBytes }

func TestPeakMemoryIncludesTheLastMoment(t *testing.T) {
	t.Parallel()
	program := plainProgram(t)
	for _, command := range [][]string{{program, "grow"}, {"sh", "-c", `"$0" grow; true`, program}} {
		v := invoke(t, append([]string{"--quiet", "--"}, command...)...)
		v.finish(0)
		// The program touches a few more pages after it has read its own peak.
		got, own := v.peakMemory(), int64(printed(t, v.stdout.String(), "peak_kb"))<<10
		if got < own || got > own+1<<20 {
			t.Errorf("%q: a peak of %d bytes, but the program saw %d", command, got, own)
		}
	}
}

func TestAThreadOfACLibraryIsNotTakenForTheRuntimes(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	if _, err := exec.LookPath("gcc"); err != nil {
		testenv.Unavailable(t, "cgo needs gcc")
	}
	program := testtarget.Build(t, "testdata/programs/cthread", testtarget.Options{External: true})
	v := invoke(t, "--quiet", "--events", "poll", "--", program)
	if v.finish(0); v.report().counted() != 3 || v.peakMemory() < 10<<20 {
		t.Errorf("%d cycles, and a peak of %d bytes", v.report().counted(), v.peakMemory())
	}
}

func TestSettingsAreReadFromTheRuntime(t *testing.T) {
	t.Parallel()
	program := plainProgram(t)
	for script, want := range map[string]recording.Settings{
		`export GOGC=123 GOMAXPROCS=1; "$0" nothing`: {GCPercent: 123, Procs: 1},
		`GOGC=off GOMEMLIMIT=64MiB GOMAXPROCS=5 exec "$0" nothing`: {
			GCPercent: -1, MemoryLimitBytes: 64 << 20, Procs: 5,
		},
		`"$0" set-gc`: {GCPercent: 50, MemoryLimitBytes: 1 << 30, Procs: 3},
	} {
		v := invoke(t, "--quiet", "--", "sh", "-c", script, program)
		v.Env = append(v.Env, "GOGC=400")
		v.finish(0)
		all := recorded[recording.Settings](v)
		last := all[len(all)-1]
		if want.At, want.PID = last.At, recorded[recording.Process](v)[0].PID; last != want {
			t.Errorf("%s: %+v", script, all)
		}
	}
}
