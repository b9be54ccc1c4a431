package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestABMakesARunAgainIfItWasSuspended(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	// The second run stops Leadfoot, its parent, as Ctrl-Z would.
	const script = `echo >>runs
		[ $(wc -l <runs) != 2 ] || { kill -STOP $PPID; sleep 0.2; kill -CONT $PPID; sleep 0.1; }`
	e := experimentIn(t, dir, "--rounds=3", "--warmup=0", "--arm=A=1", "--no-follow", "--", "sh", "-c", script)
	runs, err := os.ReadFile(filepath.Join(dir, "runs"))
	if err != nil || len(runs) != 7 || len(e.Trials) != 6 {
		t.Errorf("%d runs gave %d trials; %v", len(runs), len(e.Trials), err)
	}
}
