package live

import (
	"strings"
	"testing"
	"time"

	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/harness/internal/run"
	"leadfoot/internal/test/testtarget"
)

func TestBlockDoesNotCountUnlessItsSettingLands(t *testing.T) {
	defer func(old time.Duration) { leastLanding = old }(leastLanding)
	leastLanding = 0
	pid := testtarget.StartTunable(t, testtarget.Tunable(t, testtarget.Options{}), "GOGC=100000").Process.Pid
	r, err := New(Options{
		Run: run.Options{PID: pid, Board: "sim:pi4", Root: t.TempDir()}, Block: 50 * time.Millisecond, WriteRuntime: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	b, err := r.Prepare(t.Context(), trial.Request{Arm: "baseline", Command: Command(pid)})
	if err == nil {
		err = b.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	if result, err := b.Finish(); err != nil || !strings.Contains(result.Failure, "did not collect twice") {
		t.Errorf("the failure is %q, and the error %v", result.Failure, err)
	}
}
