package main

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// What has no name while the program runs cannot stay after "kill -9".
func TestARecordingThatIsNotKeptHasNoName(t *testing.T) {
	t.Parallel()
	v, temporary := invoke(t, "--board", "sim:pi4", "--", plainProgram(t), "hold"), t.TempDir()
	v.Args[slices.Index(v.Args, "run.lfr")], v.Env = os.DevNull, append(v.Env, "TMPDIR="+temporary)
	input, _ := v.startUntilReady()
	if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Errorf("a kill would leave %v: %v", left, err)
	}
	noError(t, input.Close())
	if v.finish(0); !strings.Contains(strings.ToLower(v.stderr.String()), "simulated") {
		t.Errorf("the report is missing:\n%s", &v.stderr)
	}
}
