//go:build rig

package rig

import (
	"fmt"
	"path/filepath"
	"testing"

	"leadfoot/recording"
)

func TestRigShortRunsCountEveryCycle(t *testing.T) {
	for _, c := range []struct{ source, program string }{
		{"ebpf", "brief"}, {"watch", "brief"}, {"poll", "brief"}, {"poll", "brief-arm"},
	} {
		for run := range 2 {
			out, want := filepath.Join(t.TempDir(), "run.lfr"), 1+3*run
			args := []string{
				"run", "-q", "-o", out, "--meter", "none", "--events", c.source, target(c.program), fmt.Sprint(want),
			}
			if run == 1 {
				args = append(args, "/bin/true")
			}
			if counted := leadfoot(t, args...).stdout; counted != fmt.Sprintln("numgc", want) {
				t.Fatalf("the program printed %q", counted)
			}
			if seen, missed := countCycles(t, out); seen+missed != want || seen == 0 ||
				missed > 0 && c.source != "poll" {
				t.Errorf("%+v, run %d: %d cycles and %d missed, of %d", c, run, seen, missed, want)
			}
		}
	}
}

func countCycles(t *testing.T, path string) (seen, missed int) {
	t.Helper()
	f, err := recording.Open(path)
	eventsMust(t, err)
	cycles, cyclesErr := recording.All[recording.Cycle](f)
	gaps, gapsErr := recording.All[recording.Missed](f)
	eventsMust(t, cyclesErr, gapsErr, f.Close())
	for _, gap := range gaps {
		missed += int(gap.Count)
	}
	return len(cycles), missed
}
