package experiment

import (
	"os"
	"path/filepath"
	"testing"

	"leadfoot/harness/internal/experiment/folder"
	"leadfoot/harness/internal/run"
)

func TestGridOfAnEarlierReleaseResumesWithItsOwnArms(t *testing.T) {
	t.Chdir(t.TempDir())
	grid := func() *experiment {
		x, err := newExperiment(Experiment{Run: run.Options{Command: []string{"true"}, Board: "sim:pi4"}, Rounds: 3,
			Sweeps: []string{"GOGC=50,200", "policy=cap:900MHz"}})
		if err != nil {
			t.Fatal(err)
		}
		return x
	}
	old := grid()
	if old.findFolder(); len(old.plan.Arms) != 5 {
		t.Fatalf("a new grid has the arms %+v", old.plan.Arms)
	}
	old.plan.Arms, old.plan.Format = old.namedArms, 1
	dir := dirOf(old.plan)
	store, err := folder.Open(dir, old.plan, 1)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, old.plan.Path(old.plan.Trials()[0])), nil, 0o600)
	}
	if err != nil || store.Close() != nil {
		t.Fatal(err)
	}

	x := grid()
	x.findFolder()
	if store, err = folder.Open(x.Dir, x.plan, 2); err != nil || store.Close() != nil {
		t.Fatal(err)
	}
	if x.Dir != dir || len(x.plan.Arms) != 3 {
		t.Errorf("it goes on in %s, not %s, with %+v", x.Dir, dir, x.plan.Arms)
	}
}
